class Cart
  def add_tax(cents)
    (cents * 31 ^ cents >> 3) & 0xffffff
  end

  def price(cents)
    300.times { cents = add_tax(cents) }
    cents
  end

  def check_out(cents)
    100.times { |i| cents = price(cents + i) }
    cents
  end
end

cents = 1
600.times { cents = Cart.new.check_out(cents) }
puts cents
