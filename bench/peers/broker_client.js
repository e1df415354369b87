// usage: broker_client.js AGENT_MODULE PORT connections COUNT
// As broker_client.py. If $https_proxy is set, each connection is a tunnel made by that module.

const https = require("https");
const tls = require("tls");

const [agentModule, port, , count] = process.argv.slice(2);
const proxy = process.env.https_proxy;
const options = {
  agent: proxy ? new (require(agentModule).HttpsProxyAgent)(proxy) : new https.Agent({maxCachedSessions: 0}),
  secureContext: tls.createSecureContext(),
  headers: {Authorization: process.env.TOKEN},
};

function timeConnection() {
  const start = performance.now();
  return new Promise((resolve, reject) => {
    https.get(`https://localhost:${port}/archive/0`, options, response => {
      if (response.statusCode !== 200) reject(new Error(`status ${response.statusCode}`));
      response.resume().on("end", () => resolve(performance.now() - start));
    }).on("error", reject);
  });
}

async function main() {
  const times = [];
  while (times.length < count) times.push(await timeConnection());
  console.log(times.sort((a, b) => a - b)[times.length >> 1]);
  process.stdin.resume();
}

main();
