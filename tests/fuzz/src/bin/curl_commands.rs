//! Any curl or PowerShell command is read or refused, and text quoted for the shell is read back exactly.
#![no_main]

use truehook::capture::Capture;

libfuzzer_sys::fuzz_target!(|arguments: &str| {
    for program in ["curl", "Invoke-WebRequest"] {
        _ = Capture::parse_all(format!("{program} {arguments}").as_bytes());
    }

    // A pasted command's line ends are ambiguous, and a shell cannot hold a NUL.
    let body = arguments.replace(['\r', '\0'], "");
    let command =
        format!("curl https://hooks.example/in --data-raw '{}'", body.replace('\'', r"'\''"));
    assert_eq!(
        Capture::parse(command.as_bytes()).map(|capture| capture.body),
        Ok(body.into_bytes())
    );
});
