class Order < ActiveRecord::Base
  # SQLite runs inside the process, so this function of SQL stands in for a server that is slow to answer.
  def self.allow_pauses = connection.raw_connection.define_function("pause", &Kernel.method(:sleep))

  def checksum(rounds)
    sum = round = 0
    sum = (sum * 31 + round) % 1_000_003 while (round += 1) < rounds # planted: slow
    sum
  end
end
