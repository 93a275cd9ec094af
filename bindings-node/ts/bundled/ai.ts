module.exports = require("./installed.mjs").installed("./ai");
