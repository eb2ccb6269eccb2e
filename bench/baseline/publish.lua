local call = redis.call
-- The app's own id for the post, which makes a retry safe, and a reply's parent are optional.
local author, body, name, parent = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local number = call('INCR', 'last-id')
local id = string.format('%d', number) -- once, rather than in every call below
if name and name ~= '' and call('HSETNX', 'ids', name, id) == 0 then
  return call('HGET', 'ids', name)
end
if parent and parent ~= '' then
  call('LPUSH', 'replies:' .. parent, id)
  call('HINCRBY', 'counts:' .. parent, 'replies', '1')
end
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
