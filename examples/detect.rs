//! Prints the faces in photos: `cargo run --release --example detect -- assets`

fn main() -> mtcnn::Result<()> {
    let detector = mtcnn::Detector::builder().min_face(30).build()?;
    let listing = mtcnn::find_photos(std::env::args_os().nth(1).unwrap_or("assets".into()));
    listing.errors.iter().for_each(|error| eprintln!("{error}"));
    for (path, result) in detector.detect_batch(listing.photos) {
        match result {
            Ok(faces) => {
                for face in &faces {
                    println!("{}: {:?} {:.3}", path.display(), face.bbox, face.confidence);
                }
            }
            Err(error) => eprintln!("{error}"),
        }
    }
    Ok(())
}
