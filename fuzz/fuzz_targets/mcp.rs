#![no_main]

#[path = "../../core/src/command/mcp/framing.rs"]
#[allow(dead_code, reason = "the proxy uses the rest")]
mod framing;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (mut input, limits) = (bytes, hookline::Limits::default());
    while let Ok(Some(read)) = framing::read(&mut input, &limits) {
        let Ok(frame) = read else { continue };
        frame.messages.iter().for_each(|message| _ = framing::kind(message));
        let Ok(Some(Ok(again))) = framing::read(&mut &frame.line[..], &limits) else { panic!("a frame is unreadable") };
        assert!(again.messages == frame.messages && again.line == frame.line, "what is forwarded is what was checked");
    }
});
