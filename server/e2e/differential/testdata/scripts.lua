return {KEYS, ARGV, 1.9, -1.9, true, false, 'x', {ok='fine'}, {err='BAD thing'}, nil, 5}
return {{double=1.5}, {map={a=1}}, {set={a=true}}}
local a, b = 1, 2; a, b = b, a; local t, i = {1, 2}, 1; t[1], t[2] = t[2], t[1]; i, t[i] = i + 1, 9; return {a, b, t, i}
local a, b, c = 1, 2, 3; a, b, c = (function() return 7, 8 end)(); return {a, b, tostring(c)}
local a = 1; a = {a}; local b = 2; b = b and a; local c = 'x'; c = c .. c .. c; return {a, b, c}
local n = 0; local function bump() n = n + 1 end; pcall(error, 'x'); bump(); pcall(function() bump(); error('y') end); n = n + 1; bump(); return n
local f; xpcall(function() local v = 5; f = function() return v end; error('x') end, function(e) return e end); local a, b, c = 1, 2, 3; return f()
local o = {n = 1}; function o:add(k) self.n = self.n + k; return self end; function o.get(x) return x.n end; return o:add(2):add(3):get()
local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end; return fib(15)
local fs = {}; for i = 1, 3 do fs[i] = function() return i end end; return {fs[1](), fs[2](), fs[3]()}
local s = 0; for i = '1', ARGV[1] do s = s + i end; for i = 10, 1, -3 do s = s + i end; repeat local z = s; s = s + 1 until z > 40; return s
local function f(...) local a, b = ...; return select('#', ...), (...), b, ... end; return {f(1, 2, 3)}
return {select(-1, 1, 2, 3), select(2, 'a', 'b', 'c')}
return {tostring(tonumber('1e3')), tostring(tonumber(' 0x1F ')), tostring(tonumber('1_0')), tostring(tonumber('')), tostring(tonumber('010')), tonumber('ff', 16), tonumber('101', 2), tostring(tonumber({}))}
return {010, '010' + 0, '5' * '2', -'2', 10 .. 20, 2 ^ 10, 7 % 3, -7 % 3, 7 % -3, tostring(5.5 % 2), 0xff}
return {tostring(0.1), tostring(1 / 3), tostring(1e15), tostring(1e14), tostring(123456789012345678), tostring(1e-5), 1700000000000 .. '', tostring(math.huge), tostring(-math.huge), tostring(2 ^ 53), tostring(1e309)}
return {string.format('%q', 'a\n"b"\0\r\\'), string.format('%5d|%-5s|%05.1f|%x|%X|%o|%e|%g|%g|%c|%%|%.2s|%i|%+d', 42, 'ab', 3.14159, 255, 255, 8, 1234.5, 0.1, 1e20, 65, 'abc', 3.9, 1), string.format('%.17g %.0f %s %d', 0.1, 2.5, 12, '7')}
return {('abc'):upper(), ('ABC\200'):lower(), ('abc'):reverse(), ('abc'):rep(2), ('abc'):sub(-2), ('abc'):sub(2, 100), ('abc'):sub(0), ('abc'):sub(3, 2), #'abc', string.char(65, 66), string.len(123), ('abc'):byte(1, -1)}
return {{string.gsub('hello world', '(%w+)', string.upper)}, {string.gsub('abc', '%w', {a = 1, b = false})}, {string.gsub('abc', '', '-')}, {string.gsub('aaa', 'a', 'b', 2)}, {string.find('a.b', '.', 1, true)}, {string.find('abc', '', 10)}}
local t = {}; for i = 1, 7000 do t[i] = i end; return select('#', unpack(t))
local t = {}; for i = 1, 9000 do t[i] = i end; return select('#', unpack(t))
local t = {3, 1, 2}; table.sort(t); table.insert(t, 4); table.insert(t, 1, 0); local r = table.remove(t, 2); table.remove(t); table.sort(t, function(a, b) return a > b end); return {t, r, table.getn(t), table.concat(t, ','), table.concat(t, '', 2, 3), table.maxn({[7] = 1}), #{1, nil, 3}}
local t = {1, 2, 3, a = 1, b = 2}; local n = 0; for k in pairs(t) do t[k] = nil; n = n + 1 end; return {n, tostring(next(t))}
local t = {}; t[60000000] = 1; t[0] = 2; t[-1] = 3; t[1.5] = 4; local n = 0; for k, v in next, t do n = n + v end; return {n, #t}
local t = setmetatable({}, {__index = function(_, k) return k .. '!' end, __newindex = function(t, k, v) rawset(t, k, v * 2) end, __call = function(_, x) return x end, __concat = function() return 'cat' end, __add = function() return 1 end, __mod = function() return 2 end, __tostring = function() return 'me' end}); t.a = 2; return {t.a, t.b, t(5), 'x' .. t, t .. 'x' .. 'y', '1' + t, t % 2, tostring(t)}
return {math.floor(-1.5), math.ceil(1.2), math.max(1, '5', 3), math.min(2, 1), math.abs(-3), math.fmod(7, 3), math.pow(2, 5), math.sqrt(16), tostring(math.pi), math.random(1, 1), math.modf(3.7)}
return {type(nil), type(cjson.null), type(redis.call), _VERSION, loadstring('return 1 + 1')(), rawequal('a', 'a'), 'a' < 'b', getmetatable('').__index == string}
return {{pcall(error, 'x', 0)}, {pcall(function() error('y') end)}, {pcall(assert, false, 'z')}, {pcall(function() return 1, 2 end)}, {xpcall(function() error('e') end, function(e) return 'got ' .. e end)}}
error('boom')
error({err = 'MINE 100%d'})
x = 1
tostring = nil
redis.call = nil
rawset(_G, 'x', 1)
setmetatable(string, {})
return nosuch
return io
return 1 < 'x'
return string.rep()
local t = {}; t[nil] = 1
return {redis.call('set', KEYS[1], 10), redis.call('incrby', KEYS[1], 5), redis.call('get', KEYS[1]), redis.call('get', 'none'), redis.call('mget', 'k', 'none'), redis.call('ping')}
redis.call('hset', 'h', 'a', 0.1, 'b', 1e15, 'c', 1700000000000123, 'd', 1/3); return redis.call('hmget', 'h', 'a', 'c', 'd')
return redis.call('incr', 'h')
return redis.pcall('incr', 'h')
return {pcall(redis.call, 'incr', 'h')}
return redis.call('nosuch')
return redis.call('get')
return redis.call('get', {})
return redis.call()
return redis.call('multi')
return redis.call('eval', 'return 1', 0)
redis.call('select', 1); redis.call('set', 'other', 1); return redis.call('dbsize')
return redis.call('exists', 'other')
redis.setresp(3); redis.call('hset', 'one', 'f', 'v'); return {redis.call('hgetall', 'one'), true, false, tostring(redis.call('get', 'none'))}
return {redis.error_reply('BAD thing'), redis.error_reply('word'), redis.status_reply('fine'), redis.sha1hex(''), redis.replicate_commands(), redis.LOG_WARNING, redis.call('publish', 'c', 'm')}
return {cjson.encode({1, 'a/"\n\1\200', true, cjson.null, {}, {a = 1.5}}), cjson.encode({[1] = 1, [3] = 3}), cjson.encode({[1.5] = 1}), cjson.encode(1e15), cjson.encode(1700000000000)}
local v = cjson.decode(' {"a": [1, 2.5e1, "x\\u00e9\\ud83d\\ude00\\n", null, true], "b": {}} '); return {v.a[1], v.a[2], v.a[3], v.a[4] == cjson.null, v.a[5], #v.a}
return cjson.decode('{"a" 1}')
return cjson.decode('[1,]')
return cjson.decode('[1] x')
return cjson.decode('"abc')
return cjson.decode('')
return cjson.encode({[100] = 1})
local t = {}; t[1] = t; return cjson.encode(t)
return {cmsgpack.pack(0, 127, 128, 255, 256, 65536, 2 ^ 32, -1, -32, -33, -128, -129, -32769, -2 ^ 31 - 1, 1.5, 0.1, true, false, nil, 'a'), cmsgpack.pack({1, 2}, {a = 1}, {}, {[2] = 1}), cmsgpack.pack(('x'):rep(32), ('x'):rep(256))}
local t = {}; for i = 1, 20 do t[i] = -i * 5000 end; return {cmsgpack.unpack(cmsgpack.pack(t, 'x', 2 ^ 40, {{a = 'b'}} and 1))}
return {{cmsgpack.unpack_one(cmsgpack.pack(1, 2))}, {cmsgpack.unpack_limit(cmsgpack.pack(1, 2, 3), 2, 1)}, cmsgpack.unpack('\129\161a\1').a}
return cmsgpack.unpack('\146\1')
return {bit.band(0xff, 0x0f, 7), bit.bor(1, 2), bit.bxor(3, 1), bit.bnot(0), bit.lshift(1, 31), bit.rshift(-1, 28), bit.arshift(-16, 2), bit.rol(1, 33), bit.ror(1, 1), bit.bswap(1), bit.tobit(2 ^ 32 + 5), bit.tohex(255), bit.tohex(255, -4)}
return {struct.pack('>HhBi3', 258, -2, 255, -1), struct.pack('<!4bIsc2d', 1, 2, 'ab', 'xyz', 1.5), struct.size('!bdxh'), {struct.unpack('>Hh', '\1\2\255\254')}, {struct.unpack('Bc0s', '\2abcd\0')}, {struct.unpack('<Lf', struct.pack('<Lf', 2 ^ 40, 2))}}
local all = {}; for i, n in ipairs{0.00001, 1e-7, 2^63, -2^63, 0.00012345678901234567, 1e21, 1.5, -0.0, 0 * -1, math.huge, -math.huge, 2^53 + 2} do all[i] = redis.call('echo', n) end; return all
return {{double=0.00001}, {double=1e21}, {double=3}, {double=-1/0}}
return {{big_number='12'}, {big_number='1\r\n2'}, {big_number=5}}
return {{verbatim_string={format='txt', string='hi'}}, {verbatim_string={format='markdown', string=''}}, {verbatim_string={format='a', string='b'}}, {verbatim_string='x'}}
local seen = {}; local r = table.foreachi({5, 6, 7}, function(i, v) seen[i] = v; if v == 6 then return 'stop' end end); return {r, seen, table.foreach({a=1}, function(k, v) return k .. v end), select('#', table.foreach({1}, function() end))}
return {tostring((pcall(table.foreach, {}, 1))), tostring((pcall(table.foreachi, {})))}
