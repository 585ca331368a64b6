//! The page's files, which `build.rs` embeds. A request's path picks one and never reaches the disk.

use axum::http::header::{ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_TYPE, ETAG, IF_NONE_MATCH};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};

struct Asset {
    name: &'static str,
    media_type: &'static str,
    plain: &'static [u8],
    gzipped: &'static [u8],
}

// ASSETS, and BUILD, which changes with any of them.
include!(concat!(env!("OUT_DIR"), "/assets.rs"));

pub async fn serve(uri: Uri, headers: HeaderMap) -> Response {
    let name = uri.path().strip_prefix('/').filter(|name| !name.is_empty()).unwrap_or("index.html");
    let Some(asset) = ASSETS.iter().find(|asset| asset.name == name) else {
        return (StatusCode::NOT_FOUND, "There is no such page. The console is at /.\n")
            .into_response();
    };
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or("");
    let tag = format!("W/\"{BUILD}\"");
    if header(IF_NONE_MATCH) == tag {
        return StatusCode::NOT_MODIFIED.into_response();
    }
    let described = [(CONTENT_TYPE, asset.media_type), (ETAG, &tag)];
    if header(ACCEPT_ENCODING).contains("gzip") {
        (described, [(CONTENT_ENCODING, "gzip")], asset.gzipped).into_response()
    } else {
        (described, asset.plain).into_response()
    }
}
