---Marks on a coarse grid of dots: to print them as text, or to find where a panel is empty.
local dots = {}

---@alias mori.plot.Ink fun(column: integer, row: integer) Both count from 0, from the bottom left.

---Calls `visit(a, b, t)` at about every dot of the way between consecutive rows a and b.
---@param rows number[][]
---@param length fun(a: number[], b: number[]): number In dots; NaN across a gap.
---@param visit fun(a: number[], b: number[], t: number)
local function along(rows, length, visit)
  for i = 2, #rows do
    local a, b = rows[i - 1], rows[i]
    local steps = math.floor(length(a, b)) + 1
    if steps == steps then
      for step = 0, steps do
        visit(a, b, step / steps)
      end
    end
  end
end

---Inks the dots that a line, a band or points cover.
---@param mark mori.plot.Mark
---@param grid mori.plot.Grid
---@param ink mori.plot.Ink
function dots.trace(mark, grid, ink)
  local columns, height = grid.columns, grid.rows
  local rows = mark.rows:totable()
  local function cell(u, cells)
    return u < 1 and math.floor(u * cells) or cells - 1
  end
  if mark.kind == "points" then
    for _, point in ipairs(rows) do
      ink(cell(point[1], columns), cell(point[2], height))
    end
  elseif mark.kind == "line" then
    along(rows, function(a, b)
      return math.max(math.abs(b[1] - a[1]) * columns, math.abs(b[2] - a[2]) * height)
    end, function(a, b, t)
      ink(cell(a[1] + t * (b[1] - a[1]), columns), cell(a[2] + t * (b[2] - a[2]), height))
    end)
  elseif mark.kind == "band" then
    along(rows, function(a, b)
      return math.abs(b[1] - a[1]) * columns
    end, function(a, b, t)
      local x, y, top = a[1] + t * (b[1] - a[1]), a[2] + t * (b[2] - a[2]), a[3] + t * (b[3] - a[3])
      local low, high = math.max(math.min(y, top), 0), math.min(math.max(y, top), 1)
      if x >= 0 and x <= 1 and low < high then
        for row = cell(low, height), cell(high, height) do
          ink(cell(x, columns), row)
        end
      end
    end)
  end
end

return dots
