//! An upload service on loopback: `cargo run --release -p mtcnn-service -- 8080`, and then
//! `curl --data-binary @photo.jpg http://127.0.0.1:8080/faces`, or `/crop` for the largest as PNG.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::post;
use axum::{Json, Router};
use mtcnn::render::{self, CropOptions, Format};
use mtcnn::{Cancel, Detection, Detector, Error};
use tokio::sync::Semaphore;

const MOST_BYTES: usize = 16 << 20;
const MOST_PIXELS: u64 = 50_000_000;
/// Each may hold a decoded photo, so this bounds the memory.
const MOST_AT_ONCE: usize = 4;
const DEADLINE: Duration = Duration::from_secs(20);

type Failure = (StatusCode, String);

#[derive(Clone)]
struct Service {
    detector: Detector,
    turns: Arc<Semaphore>,
}

impl Service {
    /// Detection keeps a core busy, so it runs on the blocking pool and never in a task.
    async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(Detector) -> mtcnn::Result<T> + Send + 'static,
    ) -> Result<T, Failure> {
        let detector = self.detector.until(&Cancel::after(DEADLINE));
        let turn = self.turns.clone().acquire_owned().await.expect("it is never closed");
        let outcome = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            work(detector)
        });
        let outcome = outcome
            .await
            .map_err(|cause| (StatusCode::INTERNAL_SERVER_ERROR, cause.to_string()))?;
        outcome.map_err(|error| (status_of(&error), error.to_string()))
    }
}

fn status_of(error: &Error) -> StatusCode {
    match error {
        Error::UnsupportedFormat(_) => StatusCode::UNSUPPORTED_MEDIA_TYPE,
        Error::CorruptImage(_) => StatusCode::UNPROCESSABLE_ENTITY,
        Error::TooLarge(_) => StatusCode::PAYLOAD_TOO_LARGE,
        Error::Cancelled(_) => StatusCode::SERVICE_UNAVAILABLE,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

async fn faces(State(service): State<Service>, upload: Bytes) -> Result<Json<Detection>, Failure> {
    service.run(move |detector| detector.detect_bytes(&upload)).await.map(Json)
}

async fn crop(State(service): State<Service>, upload: Bytes) -> Result<impl IntoResponse, Failure> {
    let png = service.run(move |detector| {
        let photo = detector.load_bytes(&upload)?;
        let faces = detector.detect_photo(&photo)?;
        let largest = faces.iter().max_by(|a, b| a.bbox.area().total_cmp(&b.bbox.area()));
        let crop =
            largest.map(|face| render::crop(&photo, face, &CropOptions::default())).transpose()?;
        crop.map(|crop| render::encode(&crop.photo, Format::Png)).transpose()
    });
    let png = png.await?.ok_or((StatusCode::UNPROCESSABLE_ENTITY, "no face".to_owned()))?;
    Ok(([(header::CONTENT_TYPE, "image/png")], png))
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let port = std::env::args().nth(1).map_or(Ok(8080), |port| port.parse())?;
    let service = Service {
        detector: Detector::builder().max_pixels(MOST_PIXELS).build()?,
        turns: Arc::new(Semaphore::new(MOST_AT_ONCE)),
    };
    let routes = Router::new()
        .route("/faces", post(faces))
        .route("/crop", post(crop))
        .layer(DefaultBodyLimit::max(MOST_BYTES))
        .with_state(service);
    let listener = tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
    println!("http://{}", listener.local_addr()?);
    Ok(axum::serve(listener, routes).await?)
}
