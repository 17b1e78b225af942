local mori = require "mori"
local support = require "support"
local samples = require "spec.io.samples"

-- Open MPI's own memory is not ours to check for leaks.
local MPIRUN = "ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 timeout 60 mpirun --allow-run-as-root --oversubscribe "
  .. "--mca btl self,tcp --mca btl_tcp_if_include lo --mca oob_tcp_if_include lo --mca pml ob1 "
  .. "--mca odls_base_sigkill_timeout 0 -np 3"

local folder

local function launch(prefix, script)
  samples.write(folder .. "/s.lua", 'local mori = require "mori"\n' .. script)
  return support.run(("%s %s %s/s.lua %s"):format(prefix, support.mori, folder, folder))
end

describe("a rank", function()
  before_each(function() folder = support.scratch() end)

  it("other than 0 writes nothing, unless MPI is off", function()
    local script = 'mori.save(arg[1] .. "/a.npy", { 1 }); io.stderr:write(table.concat({ mori.rank() }, " of "))'
    assert.equal("1 of 4", (launch("SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=4", script)))
    assert.is_nil(io.open(folder .. "/a.npy"))
    assert.equal("0 of 1", (launch("MORI_MPI=off SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=4", script)))
    assert.equal(1, mori.load(folder .. "/a.npy")[1])
  end)

  it("does not load a file that rank 0 may still be saving", function()
    local script = 'mori.save(arg[1] .. "/a.npy", { 1 }); mori.load(arg[1] .. "/a.npy")'
    assert.matches("only rank 0 saves", (launch("PMI_RANK=1 PMI_SIZE=2", script)))
  end)

  it("is 0 of 1 without a launcher", function()
    assert.same({ 0, 1 }, { mori.rank() })
  end)

  it("without the library says so", function()
    local output = launch("MORI_MPI=/absent.so PMI_RANK=0 PMI_SIZE=2", "mori.sweep { points = { 1 }, run = print }")
    assert.matches("MPI cannot be loaded", output)
  end)
end)

describe("under Open MPI #slow #native", function()
  if not support.run("mpirun --version"):find "Open MPI" then
    return pending "which is not installed"
  end
  before_each(function() folder = support.scratch() end)

  it("every rank computes, and gets the results of a local sweep", function()
    local output, status = launch(MPIRUN, [[
      local function sweep(count)
        return mori.sweep { points = mori.linspace(1, count, count), store = arg[1] .. "/a.store", run = function()
          os.execute "sleep 0.01"
          return { draw = math.random(), rank = os.getenv "OMPI_COMM_WORLD_RANK", large = mori.zeros(10000) }
        end }
      end
      local results, seen = sweep(33), {}
      for _, point in ipairs(results) do seen[point.value.rank] = true end
      assert(seen["0"] and seen["1"] and seen["2"] and sweep(33).computed == 0)
      local crashed = mori.sweep { points = { 1, 2, 3, 4 }, run = function(k) return k == 3 and os.exit(1) or k end }
      assert(crashed.failed == 1 and crashed[4].value == 4)
      local draws = results:stack(function(value) return value.draw end)
      io.open(arg[1] .. "/rank" .. mori.rank(), "w"):write(("%a"):format(draws:sum())):close()
      print "finished"]])
    assert.equal(0, status, output)
    assert.equal(1, select(2, output:gsub("finished", "")))
    local here = mori.sweep { points = mori.linspace(1, 33, 33), run = function() return math.random() end }
    for rank = 0, 2 do
      assert.equal(("%a"):format(here:stack():sum()), samples.read(folder .. "/rank" .. rank))
    end
  end)

  it("ranks that disagree end the job", function()
    local output, status = launch(MPIRUN, "mori.sweep { points = { (mori.rank()) }, run = tostring }")
    assert.matches("other points than rank 0", output)
    assert.is_true(status ~= 0 and status ~= 124)
    output = launch(MPIRUN,
      "for _ = 1, mori.rank() == 0 and 2 or 1 do mori.sweep { points = { 1 }, run = tostring } end")
    assert.matches("every rank must run every sweep", output)
  end)
end)
