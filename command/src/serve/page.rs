//! The approvals page, built into the executable. It holds no data, so it needs no token.

pub(super) struct Asset {
    pub(super) media_type: &'static str,
    pub(super) text: &'static str,
}

/// Nothing but these files runs or loads, no text can become markup, and no other page can frame the buttons.
pub(super) const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

pub(super) fn asset(path: &str) -> Option<Asset> {
    const SCRIPT: &str = "text/javascript; charset=utf-8";
    let (media_type, text) = match path {
        "/" => ("text/html; charset=utf-8", include_str!("page/index.html")),
        "/page.css" => ("text/css; charset=utf-8", include_str!("page/page.css")),
        "/icon.svg" => ("image/svg+xml", include_str!("page/icon.svg")),
        "/main.mjs" => (SCRIPT, include_str!("page/main.mjs")),
        "/api.mjs" => (SCRIPT, include_str!("page/api.mjs")),
        "/text.mjs" => (SCRIPT, include_str!("page/text.mjs")),
        "/waiting.mjs" => (SCRIPT, include_str!("page/waiting.mjs")),
        "/card.mjs" => (SCRIPT, include_str!("page/card.mjs")),
        "/call.mjs" => (SCRIPT, include_str!("page/call.mjs")),
        "/chart.mjs" => (SCRIPT, include_str!("page/chart.mjs")),
        "/trail.mjs" => (SCRIPT, include_str!("page/trail.mjs")),
        "/hooks.mjs" => (SCRIPT, include_str!("page/hooks.mjs")),
        "/rehearsal.mjs" => (SCRIPT, include_str!("page/rehearsal.mjs")),
        _ => return None,
    };
    Some(Asset { media_type, text })
}
