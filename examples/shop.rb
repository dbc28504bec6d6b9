# A small workload with something of each kind: Ruby methods and blocks, a C extension, and system calls.
require "tempfile"
require "zlib"

Item = Struct.new(:name, :cents)

class Shop
  def fill_cart
    prices = Array.new(200) { rand(1..9999) }
    prices.map { |cents| Item.new("item-#{cents}", cents) }
  end

  def invoice(cart)
    cart
      .sort { |a, b| a.name <=> b.name }
      .map { |item| format("%-12s %6d", item.name, item.cents) }
      .join("\n")
  end

  def run(seconds)
    finish = Time.now + seconds
    Tempfile.create("invoice") do |archive|
      archive.pwrite(Zlib.gzip(invoice(fill_cart)), 0) while Time.now < finish
    end
  end
end

Shop.new.run(Float(ARGV.fetch(0, 5)))
