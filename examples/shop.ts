// A small workload with something of each kind: inlined JavaScript, a native library, and system calls.
import { rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { gzipSync } from "node:zlib";

interface Item {
  name: string;
  cents: number;
}

function fillCart(): Item[] {
  const prices = Array.from({ length: 200 }, () => 1 + Math.floor(Math.random() * 9999));
  return prices.map((cents) => ({ name: `item-${cents}`, cents }));
}

function invoice(cart: Item[]): string {
  return cart
    .sort((a, b) => a.name.localeCompare(b.name))
    .map((item) => `${item.name.padEnd(12)} ${String(item.cents).padStart(6)}`)
    .join("\n");
}

function main(seconds: number): void {
  const archive = `${tmpdir()}/invoice-${process.pid}.gz`;
  for (const end = Date.now() + 1000 * seconds; Date.now() < end; ) {
    writeFileSync(archive, gzipSync(invoice(fillCart())));
  }
  rmSync(archive);
}

main(Number(process.argv[2] ?? 5));
