module.exports = require("./installed.mjs").installed("./openai-agents");
