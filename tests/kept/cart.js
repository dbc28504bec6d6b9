function addTax(cents) {
  return (Math.imul(cents, 31) ^ cents >>> 3) | 0;
}

function price(cents) {
  for (let i = 0; i < 300; i++)
    cents = addTax(cents);
  return cents;
}

function checkOut(cents) {
  for (let i = 0; i < 100; i++)
    cents = price(cents + i | 0);
  return cents;
}

let cents = 1;
for (let i = 0; i < 12000; i++)
  cents = checkOut(cents);
console.log(cents);
