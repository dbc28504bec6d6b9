// A shop on Fastify that answers on loopback, and prints its port. A comment "@tag" marks each planted fault.
const { execSync } = require('child_process');
const fastify = require('fastify')();

const products = Array.from({ length: 500 }, (_, id) => ({ id, name: `product ${id}`, price: (id * 37) % 1000 }));
const visits = [];

function rank(query) {
  let score = query.length;
  for (let i = 0; i < 2000000; i++) score = (score * 31 + products[i % products.length].price) % 1000003; // @slow
  return score;
}

function stockLevel() {
  return Number(execSync('sleep 0.02; echo 7')); // @child
}

function priceTable() {
  const rows = [];
  for (const product of products) {
    rows.push(new Array(500).fill(product.price)); // @garbage
  }
  return rows;
}

function rememberVisit(request) {
  visits.push(new Array(2500).fill(request.id)); // @leak
}

async function loadRows(count) {
  await new Promise((resolve) => setImmediate(resolve));
  let sum = 0;
  for (let i = 0; i < count; i++) sum += Math.sqrt(i); // @rows
  return sum;
}

async function countLeaves(depth) {
  return depth ? (await countLeaves(depth - 1)) + (await countLeaves(depth - 1)) : 1;
}

if (process.argv[2]) {
  const { withLabels } = require(process.argv[2]);
  fastify.addHook('onRoute', (route) => {
    const { handler, url } = route;
    route.handler = function (request, reply) {
      return withLabels({ route: url }, () => handler.call(this, request, reply));
    };
  });
}

const productSchema = {
  type: 'object',
  properties: { id: { type: 'integer' }, name: { type: 'string' }, price: { type: 'number' } },
};

fastify.get('/products', { schema: { response: { 200: { type: 'array', items: productSchema } } } }, async () => products);
fastify.get('/search', async function search(request) {
  return { score: rank(request.query.q ?? '') };
});
fastify.get('/stock', async function stock() {
  return { level: stockLevel() };
});
fastify.get('/prices', async function prices() {
  return { rows: priceTable().length };
});
fastify.get('/visit', async function visit(request) {
  rememberVisit(request);
  return { visits: visits.length };
});
fastify.get('/orders', async function orders() {
  return { total: await loadRows(2000000) }; // @orders
});
fastify.get('/users', async function users() {
  return { total: await loadRows(100000) }; // @users
});
fastify.get('/tree', async function tree() {
  return { leaves: await countLeaves(11) };
});

fastify.listen({ host: '127.0.0.1', port: 0 }).then(() => console.log(fastify.server.address().port));
process.on('SIGTERM', () => fastify.close());
