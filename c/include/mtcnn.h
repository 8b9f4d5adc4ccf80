/* mtcnn-native: face detection, with the weights built in. MIT OR Apache-2.0; see MODEL-CARD.md for the weights.
 *
 * A function that returns an mtcnn_status gives 0 or an error code, and mtcnn_last_error() then gives the reason.
 * Zero a struct before you fill it in, so that what a later release adds keeps its default. */

#ifndef MTCNN_H
#define MTCNN_H

/* Generated from c/src by cbindgen. To renew it: MTCNN_BLESS=1 cargo test --package mtcnn-c */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Finds faces. Any number of threads may use one at once.
typedef struct mtcnn_detector mtcnn_detector;

// Follows faces from frame to frame. One thread at a time may use it.
typedef struct mtcnn_tracker mtcnn_tracker;

// MTCNN_OK, or one of the errors below. A later release may add others.
typedef int32_t mtcnn_status;

// The contents of a file.
typedef struct mtcnn_bytes {
  // Its first byte.
  const uint8_t *data;
  // How many there are.
  size_t size;
} mtcnn_bytes;

// Zero is the default of every field.
typedef struct mtcnn_options {
  // The smallest face to look for, in pixels: by default 12. A larger one is much faster.
  float min_face;
  // The largest face to look for, in pixels.
  float max_face;
  // Faces are reported from this confidence up: by default the model's own.
  float threshold;
  // How many threads it starts: by default one for each core. All of its calls share them.
  uint32_t threads;
  // Also searches at 90, 180 and 270 degrees.
  bool any_rotation;
  // Leans the defaults towards finding more faces: smaller, less sure, and at any turn.
  bool for_anonymizing;
  // Other weights: the path in UTF-8 of a folder with pnet.onnx, rnet.onnx and onet.onnx.
  const char *model_folder;
  // Or the contents of those three files, in that order. They are copied.
  const struct mtcnn_bytes *model_files;
  // For later releases.
  uint32_t reserved[8];
} mtcnn_options;

// How an image's bytes are arranged: one of the values below, with 8 bits to a sample.
typedef int32_t mtcnn_layout;

// An upright image, which is only read, and only during the call.
typedef struct mtcnn_image {
  // The top row, or for NV12 and I420 that of Y. The last row needs no padding.
  const uint8_t *data;
  // In pixels.
  uint32_t width;
  // In pixels.
  uint32_t height;
  // The bytes from the start of one row to the next.
  size_t stride;
  // The order of its bytes.
  mtcnn_layout layout;
  // For NV12 and I420: whether black and white are 0 and 255, and not video's 16 and 235.
  bool full_range;
  // NV12's plane of U and V, or I420's two. One that is NULL follows the plane before it.
  const uint8_t *chroma[2];
  // Of those. 0 is `stride` rounded up to even for NV12, and half of that for I420.
  size_t chroma_stride;
  // For later releases.
  uint32_t reserved[4];
} mtcnn_image;

// In pixels, from the image's top left.
typedef struct mtcnn_point {
  // To the right.
  float x;
  // Downwards.
  float y;
} mtcnn_point;

// One face. Its box is in pixels, and inside the image.
typedef struct mtcnn_face {
  // The left edge.
  float x;
  // The top edge.
  float y;
  // Of the box.
  float width;
  // Of the box.
  float height;
  // The probability of a face, from 0 to 1.
  float confidence;
  // The left eye, right eye, nose, and left and right corners of the mouth, as a viewer sees them.
  struct mtcnn_point keypoints[5];
  // With `any_rotation`: how far clockwise from upright it lies, as 0, 90, 180 or 270 degrees.
  uint16_t rotation;
  // Whether a tracker placed it, and not the detector.
  bool filled;
  // From a tracker: the same in every frame, from 1. Otherwise 0.
  uint64_t track;
} mtcnn_face;

// The most confident comes first. Give it to mtcnn_faces_free.
typedef struct mtcnn_faces {
  // NULL if there are none.
  struct mtcnn_face *items;
  // How many there are.
  size_t count;
} mtcnn_faces;

// Red, green, blue.
#define MTCNN_RGB 0

// Blue, green, red, as in OpenCV.
#define MTCNN_BGR 1

// Red, green, blue, and a byte that is ignored.
#define MTCNN_RGBA 2

// Blue, green, red, and a byte that is ignored.
#define MTCNN_BGRA 3

// One byte.
#define MTCNN_GRAY 4

// The same, in its other spelling.
#define MTCNN_GREY MTCNN_GRAY

// A plane of Y, and one of U and V in turns at half the width and height, rounded up.
#define MTCNN_NV12 5

// A plane of Y, and planes of U and of V at half the width and height, rounded up.
#define MTCNN_I420 6

// It succeeded.
#define MTCNN_OK 0

// A pointer that is needed is NULL.
#define MTCNN_ERROR_NULL 1

// An image's size, stride or layout, or a frame's time, makes no sense.
#define MTCNN_ERROR_INPUT 2

// An option is out of range.
#define MTCNN_ERROR_OPTION 3

// A model's files are missing or malformed.
#define MTCNN_ERROR_MODEL 4

// An image, or its pyramid, has over 2^28 pixels.
#define MTCNN_ERROR_TOO_LARGE 5

// A fault in the library, or the system refused it a thread.
#define MTCNN_ERROR_INTERNAL 6

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's version, such as "0.1.0".
const char *mtcnn_version(void);

// Makes a detector, or sets it to NULL and fails. `options` may be NULL, for the defaults.
//
// # Safety
// Each pointer is NULL or valid.
mtcnn_status mtcnn_detector_new(const struct mtcnn_options *options, struct mtcnn_detector **detector);

// Finds the faces in an image. After a failure, `faces` is empty.
//
// # Safety
// Each pointer is NULL or valid, and the image has as many bytes as its fields say.
mtcnn_status mtcnn_detect(const struct mtcnn_detector *detector,
                          const struct mtcnn_image *image,
                          struct mtcnn_faces *faces);

// Frees a detector. Its trackers and faces outlive it. NULL is allowed.
//
// # Safety
// No other call is using it, or does so afterwards.
void mtcnn_detector_free(struct mtcnn_detector *detector);

// Frees the items and leaves it empty, so a second call does nothing. NULL is allowed.
//
// # Safety
// It is as a call filled it in, or zeroed.
void mtcnn_faces_free(struct mtcnn_faces *faces);

// Why this thread's last failed call failed, in UTF-8. It is never NULL, and lasts until this
// thread's next failure.
const char *mtcnn_last_error(void);

// Makes a tracker with a detector's options, or sets it to NULL and fails. It searches only
// every `every`th frame, or with 0 as often as is needed.
//
// # Safety
// Each pointer is NULL or valid.
mtcnn_status mtcnn_tracker_new(const struct mtcnn_detector *detector,
                               uint32_t every,
                               struct mtcnn_tracker **tracker);

// Finds the faces in the next frame, which is shown at `time`, in seconds from any start. A new
// size, or an earlier time, is a cut. After a failure, `faces` is empty.
//
// # Safety
// Each pointer is NULL or valid, and the frame has as many bytes as its fields say.
mtcnn_status mtcnn_track(struct mtcnn_tracker *tracker,
                         const struct mtcnn_image *frame,
                         double time,
                         struct mtcnn_faces *faces);

// Frees a tracker. NULL is allowed.
//
// # Safety
// No other call is using it, or does so afterwards.
void mtcnn_tracker_free(struct mtcnn_tracker *tracker);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* MTCNN_H */
