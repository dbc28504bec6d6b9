interface Item {
  cents: number;
}

function addTax(cents: number): number {
  let total = cents;
  for (let round = 0; round < 20000; round++) total = (total * 31 + round) & 0xffffff; // the hot line
  return total;
}

const priceAll = (items: Item[]): number => {
  let sum = 0;
  for (const item of items) sum += addTax(item.cents); // the call of addTax
  return sum;
};

function checkOut(): void {
  const items = [{ cents: 1 }, { cents: 2 }];
  for (const end = Date.now() + 1000; Date.now() < end; ) priceAll(items); // the call of priceAll
}

checkOut();
