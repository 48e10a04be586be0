-- The workloads in Lua and Luau, on doubles. lua/main.rs runs this, and it returns the function of one step.

---@type string, number, boolean
local workload, rows, metered = ...
local random, floor = math.random, math.floor
local PLACES = 30000

-- The JIT is fastest on C arrays, and an interpreter on tables.
local has_ffi, ffi = pcall(require, "ffi")
local use_ffi = has_ffi and not metered

---@param count number
---@param c_type string
---@param value fun(row: number): number
---@return number[]
local function column(count, c_type, value)
    local cells = use_ffi and ffi.new(c_type .. "[?]", count + 1) or {}
    for row = 1, count do
        cells[row] = value(row)
    end
    return cells --[[@as number[] ]]
end

---@param count number
---@param low number
---@param high number
---@return number[]
local function numbers(count, low, high)
    return column(count, "double", function() return low + (high - low) * random() end)
end

---@param count number
---@param targets number
---@return number[]
local function references(count, targets)
    return column(count, "int32_t", function() return floor(random() * targets) + 1 end)
end

local size, rate = numbers(rows, 100, 1000), numbers(rows, 0.0001, 0.001)

--- Each makes its data, and gives the function of a step.
---@type table<string, fun(): fun()>
local workloads = {}

function workloads.light()
    return function()
        local sizes, rates = size, rate
        for row = 1, rows do
            local old = sizes[row]
            sizes[row] = old + old * rates[row]
        end
    end
end

function workloads.heavy()
    local wealth, wage, need = numbers(rows, 0, 0), numbers(rows, 1, 2), numbers(rows, 0.5, 1)
    return function()
        local sizes, wealths, rates, wages, needs, roll = size, wealth, rate, wage, need, random
        for row = 1, rows do
            local old, needed = sizes[row], needs[row]
            local income = old * wages[row]
            local saved = wealths[row] + income - old * needed
            local change = rates[row] * (saved / old) * old
            if roll() < 0.5 then
                sizes[row], wealths[row] = old + change, saved * 0.75 - income * 0.1
            else
                sizes[row], wealths[row] = old - change, saved * 0.5 + change * needed
            end
        end
    end
end

function workloads.join()
    local home, fertility, mouths = references(rows, PLACES), numbers(PLACES, 0.0001, 0.001), numbers(PLACES, 0, 0)
    return function()
        local sizes, homes, fertilities, sums = size, home, fertility, mouths
        for place = 1, PLACES do
            sums[place] = 0.0
        end
        for row = 1, rows do
            local place, old = homes[row], sizes[row]
            local new = old + old * fertilities[place]
            sizes[row], sums[place] = new, sums[place] + new
        end
    end
end

function workloads.sparse()
    local count = floor(rows / 100)
    local awake = column(count, "int32_t", function(at) return at * 100 - floor(random() * 100) end)
    return function()
        local sizes, rates = size, rate
        for at = 1, count do
            local row = awake[at]
            local old = sizes[row]
            sizes[row] = old + old * rates[row]
        end
    end
end

function workloads.churn()
    local generation = column(rows, "int32_t", function() return 1 end)
    return function()
        local sizes, roll = size, random
        for row = 1, rows do
            if roll() < 0.01 then
                sizes[row], generation[row] = sizes[row] + 1, generation[row] + 1
            end
        end
    end
end

function workloads.events()
    local friend, to, amount = references(rows, rows), references(rows, rows), numbers(rows, 0, 0)
    return function()
        local sizes, rates = size, rate
        for gift = 1, rows do
            local row = to[gift]
            sizes[row] = sizes[row] + amount[gift]
        end
        for row = 1, rows do
            to[row], amount[row] = friend[row], rates[row]
        end
    end
end

function workloads.chase()
    local following = references(rows, rows)
    return function()
        local sizes, rates, links = size, rate, following
        for row = 1, rows do
            sizes[row] = sizes[row] + rates[links[links[links[links[row]]]]]
        end
    end
end

function workloads.transfer()
    local neighbour = column(rows, "int32_t", function(row) return row % rows + 1 end)
    return function()
        local sizes, neighbours = size, neighbour
        for row = 1, rows do
            local to, own = neighbours[row], sizes[row]
            local held = sizes[to]
            if held < 900 and own >= 1 then
                sizes[row], sizes[to] = own - 1, held + 1
            end
        end
    end
end

workloads["look-up"] = function()
    local wanted = column(rows, "int32_t", function() return floor(random() * rows * 9 / 8) * 7919 end)
    ---@type table<number, number>
    local by_key = {}
    for row = 1, rows do
        by_key[(row - 1) * 7919] = row
    end
    return function()
        local sizes, keys, index = size, wanted, by_key
        for row = 1, rows do
            if index[keys[row]] then
                sizes[row] = sizes[row] + 1
            end
        end
    end
end

function workloads.grid()
    local side = floor(math.sqrt(rows))
    local stride = side + 2
    -- Two flat arrays take turns, and each has a border of zeros.
    local old, new = numbers(stride * stride, 0, 0), numbers(stride * stride, 0, 0)
    for row = 1, rows do
        old[(floor((row - 1) / side) + 1) * stride + (row - 1) % side + 2] = size[row]
    end
    return function()
        local from, to, width = old, new, stride
        for y = 1, side do
            for at = y * width + 2, y * width + side + 1 do
                to[at] = (from[at] + from[at - width] + from[at + 1] + from[at + width] + from[at - 1]) * 0.2
            end
        end
        old, new = to, from
    end
end

workloads["many-mods"] = function()
    ---@type fun()[]
    local systems = {}
    for _ = 1, rows / 10 do
        local sizes, rates = numbers(10, 1, 10), numbers(10, 0.0001, 0.0001)
        for _ = 1, 5 do
            systems[#systems + 1] = function()
                for row = 1, 10 do
                    sizes[row] = sizes[row] + sizes[row] * rates[row]
                end
            end
        end
    end
    return function()
        for at = 1, #systems do
            systems[at]()
        end
    end
end

local step = workloads[workload]()
if metered then
    -- Compiled code calls no hooks, so a budget means interpreting.
    local has_jit, compiler = pcall(require, "jit")
    if has_jit then
        compiler.off()
        compiler.flush()
    end
    local budget = math.huge
    debug.sethook(function()
        budget = budget - 1000
        assert(budget > 0)
    end, "", 1000)
end

return step
