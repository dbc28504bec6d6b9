# ruby waits.rb SECONDS: threads that each wait in one way, at a marked line.
def borrow(pool) = pool.pop # @pool

lock = Mutex.new.tap(&:lock)
reader, _writer = IO.pipe
Thread.new { lock.synchronize { nil } } # @lock
Thread.new { borrow(Queue.new) }
Thread.new { reader.read(1) } # @pipe
Thread.new { loop { Queue.new.pop } } # @worker
Thread.new { loop { sleep(0.001) } } # @gvl
Thread.new { loop { nil } }
sleep(Float(ARGV[0])) # @sleep
exit!(0)
