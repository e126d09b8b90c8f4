// WEBHOOK_SECRET=whsec_… node server.js
const { createServer } = require("node:http");
const { Receiver, Store, Verifier } = require("truehook");
const { webhook } = require("truehook/express");

const verifier = new Verifier("stripe", process.env.WEBHOOK_SECRET);
const receiver = Store.open("sqlite:///hooks.db").then(
  (store) => new Receiver(verifier, store, { scope: "billing" }),
);

const hook = webhook(receiver, async (delivery) => {
  console.log("handled", delivery.eventType, delivery.json().id);
});
createServer(hook).listen(process.env.PORT ?? 3000, "127.0.0.1");
