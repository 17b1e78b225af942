-- busted's plain output, closed by a line of totals.
return function(options)
  local busted = require "busted"
  local handler = require "busted.outputHandlers.plainTerminal"(options)
  busted.subscribe({ "exit" }, function()
    local skipped = handler.pendingsCount > 0 and (", %d skipped"):format(handler.pendingsCount) or ""
    local failed = handler.failuresCount + handler.errorsCount
    print(("%d passed, %d failed%s"):format(handler.successesCount, failed, skipped))
    return nil, true
  end)
  return handler
end
