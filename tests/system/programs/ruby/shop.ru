module Shop
  def self.checksum(count) = (1..count).map { |number| number.to_s * 3 }.sum(&:length)
end

run ->(_request) { [200, { "content-type" => "text/plain" }, [Shop.checksum(3000).to_s]] }
