local call = redis.call
local author, body = ARGV[1], ARGV[2]
local number = call('INCR', 'last-id')
local id = string.format('%d', number) -- once, rather than in every call below
call('SET', 'post:' .. id, body)
call('LPUSH', 'posts:' .. author, id)

local celebrity = call('HGET', 'celebrities', author)
if celebrity then
  call('APPEND', 'log:ids', struct.pack('<I4I4I4', number, celebrity, 0))
  call('APPEND', 'log:bodies', body .. struct.pack('<I4I4I4', number, celebrity, #body))
  return id
end

local followers = call('SMEMBERS', 'followers:' .. author)
local full = CAP + TRIM_EVERY
for i = 1, #followers do
  local inbox = 'inbox:' .. followers[i]
  if call('LPUSH', inbox, id) >= full then
    call('LTRIM', inbox, 0, CAP - 1)
  end
end
return id
