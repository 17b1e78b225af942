local door = require "mori.door"
local files = require "mori.io.files"
local mori = require "mori"

local output = {}

---Where a recipe puts its text and figures. With no folder, it writes no file.
---@class mori.recipe.Output
---@field folder? string The run's folder.
---@field package quiet boolean
---@field package printed string[]
---@field package failure? string Why the first figure that failed did so.
local Output = door.class "mori.recipe.Output"

---@param folder string?
---@param quiet boolean
---@return mori.recipe.Output
function output.new(folder, quiet)
  if folder then
    files.make_folder(folder)
  end
  return setmetatable({ folder = folder, quiet = quiet, printed = {} }, Output)
end

---Stores what a run made, and then raises the error of a figure, if one failed.
---@param out mori.recipe.Output
---@param heading string The start of the report.
---@param results table
function output.finish(out, heading, results)
  if out.folder then
    files.write(out.folder .. "/report.txt", heading .. table.concat(out.printed))
    mori.save(out.folder .. "/results.h5", results)
  end
  if out.failure then
    error(("%s\nThe run went on, and its results are in %s."):format(out.failure, out.folder), 0)
  end
end

---Prints, as `print` does, and keeps the line for the run's report.txt.
---@param ... any
function Output:print(...)
  local words = table.pack(...)
  for i = 1, words.n do
    words[i] = tostring(words[i])
  end
  local line = table.concat(words, "\t")
  self.printed[#self.printed + 1] = line .. "\n"
  if not self.quiet then
    print(line)
  end
end

---The path of a file in the run's folder; nil if there is no folder. As another recipe's `folder`, it
---keeps that run inside this one.
---@param name string
---@return string?
function Output:path(name)
  return self.folder and self.folder .. "/" .. name
end

---Draws a figure into the run's folder. If that fails, the error waits until the results are stored.
---@param name string The file's name. It gets ".png" unless it ends in .png, .svg or .pdf.
---@param figure mori.plot.Figure
function Output:plot(name, figure)
  if not self.folder then
    return
  end
  local complete = name:find "%.png$" or name:find "%.svg$" or name:find "%.pdf$"
  local copy = {}
  for key, value in pairs(figure) do
    copy[key] = value
  end
  copy.file = self:path(complete and name or name .. ".png")
  local drawn, failure = pcall(mori.plot, copy)
  self.failure = self.failure or not drawn and tostring(failure) or nil
end

return output
