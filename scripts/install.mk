# Installing and packaging. Everything is made under $(BUILD).
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
LUA_LIBDIR ?= $(LIBDIR)/lua/5.4
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
# The git repository that the rockspec builds from.
URL ?= file://$(CURDIR)
MAINTAINER ?= The Mori project <root@localhost>

RELEASE := mori-$(VERSION)
fill = sed -e 's|@VERSION@|$(VERSION)|g' $(1) scripts/package/$(2).in

.PHONY: install install-program uninstall dist deb rockspec stubs reference check-reference

# The program and the Lua module, which need no other file of ours.
install-program: $(BUILD)/mori $(BUILD)/lua/mori.so
	install -D $(BUILD)/mori "$(DESTDIR)$(BINDIR)/mori"
	install -D -m 644 $(BUILD)/lua/mori.so "$(DESTDIR)$(LUA_LIBDIR)/mori.so"

install: all stubs install-program
	$(call fill,-e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|' \
	  -e 's|@LIBS@|$(strip $(LIBS))|',mori.pc) | install -D -m 644 /dev/stdin "$(DESTDIR)$(LIBDIR)/pkgconfig/mori.pc"
	$(call fill,,mori.1) | install -D -m 644 /dev/stdin "$(DESTDIR)$(DATADIR)/man/man1/mori.1"
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)" $(BUILD)/libmori.a $(BUILD)/libmori.so
	install -D -m 644 -t "$(DESTDIR)$(INCLUDEDIR)/mori" src/include/mori/*.h
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/mori/stubs" $(BUILD)/stubs/mori.lua
	install -D -m 644 LICENSE "$(DESTDIR)$(DATADIR)/doc/mori/copyright"
	cp -R doc/. examples "$(DESTDIR)$(DATADIR)/doc/mori"

uninstall:
	$(RM) "$(DESTDIR)$(BINDIR)/mori" "$(DESTDIR)$(LUA_LIBDIR)/mori.so" "$(DESTDIR)$(DATADIR)/man/man1/mori.1" \
	  $(foreach file,libmori.a libmori.so pkgconfig/mori.pc,"$(DESTDIR)$(LIBDIR)/$(file)")
	$(RM) -r "$(DESTDIR)$(INCLUDEDIR)/mori" "$(DESTDIR)$(DATADIR)/mori" "$(DESTDIR)$(DATADIR)/doc/mori"

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=$(RELEASE)/ -o $(BUILD)/$(RELEASE).tar.gz HEAD

deb: all stubs
	$(RM) -r $(BUILD)/deb
	$(MAKE) install DESTDIR=$(abspath $(BUILD))/deb/debian/mori PREFIX=/usr \
	  LIBDIR=/usr/lib/$(shell dpkg-architecture -qDEB_HOST_MULTIARCH)
	$(call fill,-e 's|@MAINTAINER@|$(MAINTAINER)|',control) > $(BUILD)/deb/debian/control
	scripts/package/deb $(BUILD)/deb $(VERSION)

rockspec:
	@mkdir -p $(BUILD)
	$(call fill,-e 's|@URL@|$(URL)|',rockspec) > $(BUILD)/$(RELEASE)-1.rockspec

# The editor stubs and the reference manual are made from the annotations, as help is.
stubs: $(BUILD)/stubs/mori.lua

$(BUILD)/stubs/mori.lua: $(BUILD)/mori scripts/manual/stubs.lua
	@mkdir -p $(@D)
	$(BUILD)/mori scripts/manual/stubs.lua > $@

$(BUILD)/reference/README.md: $(BUILD)/mori scripts/manual/reference.lua
	$(RM) -r $(@D)
	mkdir -p $(@D)
	$(BUILD)/mori scripts/manual/reference.lua $(@D)

reference: $(BUILD)/reference/README.md
	$(RM) -r doc/reference
	cp -R $(<D) doc/reference

check-reference: $(BUILD)/reference/README.md
	@diff -ru doc/reference $(<D) || { echo "doc/reference is stale: run 'make reference'." >&2; exit 1; }
