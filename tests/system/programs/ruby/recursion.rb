# Goes down a path that differs each time, and works at its bottom. Arguments: the depth, and seconds.
# Every twentieth call passes through C, so that the machine's stack is deep too.
def work(x)
  i = 0
  x = (x * 33 + i) & 0xffff while (i += 1) < 50_000
  x
end

def even(depth, path)
  return work(path) if depth == 0
  callee = path[depth % 8] == 0 ? :even : :odd
  depth % 20 == 0 ? public_send(callee, depth - 1, path) : send(callee, depth - 1, path)
end

def odd(depth, path)
  return work(path) if depth == 0
  callee = path[depth % 8] == 0 ? :even : :odd
  depth % 20 == 0 ? public_send(callee, depth - 1, path) : send(callee, depth - 1, path)
end

def main(depth, seconds)
  stop = Time.now + seconds
  path = 0
  even(depth, path += 1) while Time.now < stop
end

Object.send(:public, :even, :odd)
main(Integer(ARGV[0]), Float(ARGV[1]))
