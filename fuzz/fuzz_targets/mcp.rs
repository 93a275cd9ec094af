#![no_main]

use hookline_command::fuzzing::read_mcp;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for (messages, line) in read_mcp(bytes) {
        assert!(read_mcp(&line) == [(messages, line)], "what is forwarded is what was checked");
    }
});
