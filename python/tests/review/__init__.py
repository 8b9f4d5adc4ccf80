"""`mtcnn review`, over HTTP and in browsers."""
