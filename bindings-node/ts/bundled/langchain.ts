module.exports = require("./installed.mjs").installed("./langchain");
