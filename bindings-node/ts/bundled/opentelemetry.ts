module.exports = require("./installed.mjs").installed("./opentelemetry");
