//! Serving mods' assets. They come from the page's own origin, so none may ever be a document or a script.

use modstep_game::Pack;
use modstep_http::Response;
use percent_encoding::percent_decode_str;

/// Answers `MOD/PATH`.
pub fn serve(pack: &Pack, path: &str) -> Result<Response, Response> {
    let path = percent_decode_str(path).decode_utf8_lossy();
    let bytes = path.split_once('/').and_then(|(mod_name, path)| pack.asset(mod_name, path));
    let bytes = bytes.ok_or_else(|| Response::refusal(404, "there is no such asset"))?;
    let content_type = match path.rsplit('.').next().unwrap_or_default().to_ascii_lowercase().as_str() {
        "avif" => "image/avif",
        "gif" => "image/gif",
        "jpeg" | "jpg" => "image/jpeg",
        "png" => "image/png",
        "svg" => "image/svg+xml",
        "webp" => "image/webp",
        _ => "application/octet-stream",
    };
    Ok(Response::untrusted(content_type, bytes.to_vec()))
}
