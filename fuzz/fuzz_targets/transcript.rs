#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::new().expect("a scratch file");
    std::fs::write(&file, bytes).expect("a transcript");
    hookline_command::fuzzing::read_transcript(file.path()).expect("a bad row is skipped, and is no error");
});
