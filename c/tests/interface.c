/* The interface as a C program meets it: interface PIXELS MODEL_FOLDER.
 * PIXELS has a grey portrait of odd sides, so that rounding the chroma planes matters. */

#include <assert.h>
#include <math.h>
#include <mtcnn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 85, HEIGHT = 71, PADDING = 6, THREADS = 4 };

static uint8_t grey[HEIGHT][WIDTH];
static const mtcnn_image PORTRAIT = {.data = grey[0], .width = WIDTH, .height = HEIGHT, .stride = WIDTH, .layout = MTCNN_GRAY};
static mtcnn_detector *detector;
static mtcnn_face expected;

static mtcnn_face the_face(const mtcnn_detector *finder, const mtcnn_image *image) {
    mtcnn_faces faces;
    assert(mtcnn_detect(finder, image, &faces) == MTCNN_OK && faces.count == 1);
    mtcnn_face face = faces.items[0];
    mtcnn_faces_free(&faces);
    assert(!faces.items && !faces.count);
    mtcnn_faces_free(&faces);
    return face;
}

static void check(const mtcnn_image *image) {
    mtcnn_face face = the_face(detector, image);
    assert(fabs(face.x - expected.x) < 0.01 && fabs(face.keypoints[4].y - expected.keypoints[4].y) < 0.01);
}

/* Of exactly the bytes that may be read, with chroma of no colour after them. */
static uint8_t *padded(size_t channels, size_t stride, size_t size) {
    uint8_t *bytes = memset(malloc(size), 128, size);
    for (size_t i = 0; i < WIDTH * HEIGHT; i++) {
        memset(bytes + i / WIDTH * stride + i % WIDTH * channels, grey[i / WIDTH][i % WIDTH], channels);
    }
    return bytes;
}

static void every_layout_gives_the_same_face(void) {
    const size_t channels[] = {[MTCNN_RGB] = 3, [MTCNN_BGR] = 3, [MTCNN_RGBA] = 4, [MTCNN_BGRA] = 4, [MTCNN_GREY] = 1, 1, 1};
    for (mtcnn_layout layout = MTCNN_RGB; layout <= MTCNN_I420; layout++) {
        size_t stride = WIDTH * channels[layout] + PADDING;
        size_t chroma = layout >= MTCNN_NV12 ? (stride + 1) * (HEIGHT + 1) / 2 : 0;
        size_t unused = layout == MTCNN_I420 ? PADDING / 2 : PADDING;
        uint8_t *bytes = padded(channels[layout], stride, stride * HEIGHT + chroma - unused);
        check(&(mtcnn_image){.data = bytes, .width = WIDTH, .height = HEIGHT, .stride = stride, .layout = layout, .full_range = true});
        free(bytes);
    }
    static uint8_t apart[(HEIGHT + 1) / 2][64];
    memset(apart, 128, sizeof apart);
    check(&(mtcnn_image){grey[0], WIDTH, HEIGHT, WIDTH, MTCNN_I420, true, {apart[0], apart[0]}, 64, {0}});
}

static void refused(mtcnn_status status, mtcnn_status wanted, const char *reason) {
    assert(status == wanted && strstr(mtcnn_last_error(), reason));
}

static void refused_image(mtcnn_image image, mtcnn_status wanted, const char *reason) {
    mtcnn_faces faces = {&expected, 1};
    refused(mtcnn_detect(detector, &image, &faces), wanted, reason);
    assert(!faces.items && !faces.count);
}

static void mistakes_are_codes_with_messages(void) {
    mtcnn_faces faces;
    mtcnn_detector *other = detector;
    refused(mtcnn_detector_new(NULL, NULL), MTCNN_ERROR_NULL, "result");
    refused(mtcnn_detect(NULL, &PORTRAIT, &faces), MTCNN_ERROR_NULL, "detector");
    refused(mtcnn_detect(detector, NULL, &faces), MTCNN_ERROR_NULL, "image");
    refused(mtcnn_detect(detector, &PORTRAIT, NULL), MTCNN_ERROR_NULL, "result");
    refused(mtcnn_track(NULL, &PORTRAIT, 0, &faces), MTCNN_ERROR_NULL, "tracker");
    refused(mtcnn_detector_new(&(mtcnn_options){.threshold = NAN}, &other), MTCNN_ERROR_OPTION, "NaN");
    refused(mtcnn_detector_new(&(mtcnn_options){.threads = -1}, &other), MTCNN_ERROR_OPTION, "threads");
    refused(mtcnn_detector_new(&(mtcnn_options){.model_folder = "gone"}, &other), MTCNN_ERROR_MODEL, "gone");
    assert(!other);
    const uint8_t *data = grey[0];
    refused_image((mtcnn_image){.width = 9, .height = 9, .stride = 27}, MTCNN_ERROR_NULL, "data");
    refused_image((mtcnn_image){.data = data, .width = 9, .height = 9, .stride = 26}, MTCNN_ERROR_INPUT, "stride");
    refused_image((mtcnn_image){.data = data, .width = 9, .height = 9, .stride = -27}, MTCNN_ERROR_INPUT, "-27");
    refused_image((mtcnn_image){.data = data, .width = 9, .height = 9, .stride = 27, .layout = 77}, MTCNN_ERROR_INPUT, "77");
    refused_image((mtcnn_image){.data = data, .height = 9}, MTCNN_ERROR_INPUT, "no pixels");
    refused_image((mtcnn_image){.data = data, .width = -1, .height = -1}, MTCNN_ERROR_TOO_LARGE, "pixels");
    mtcnn_faces_free(NULL);
    mtcnn_tracker_free(NULL);
    mtcnn_detector_free(NULL);
}

static void *detect_beside_others(void *unused) {
    assert(!*mtcnn_last_error());
    check(&PORTRAIT);
    return unused;
}

static void one_detector_serves_many_threads(void) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) assert(!pthread_create(&threads[i], NULL, detect_beside_others, NULL));
    for (int i = 0; i < THREADS; i++) assert(!pthread_join(threads[i], NULL));
}

static void a_tracker_outlives_its_detector(const char *model) {
    mtcnn_detector *other;
    mtcnn_tracker *tracker;
    assert(!mtcnn_detector_new(&(mtcnn_options){.threads = 1, .model_folder = model}, &other));
    assert(the_face(other, &PORTRAIT).x != expected.x && !mtcnn_tracker_new(other, 2, &tracker));
    mtcnn_detector_free(other);
    for (int frame = 0; frame < 2; frame++) {
        mtcnn_faces faces;
        assert(!mtcnn_track(tracker, &PORTRAIT, frame / 25.0, &faces) && faces.count == 1);
        assert(faces.items[0].track == 1 && faces.items[0].filled == frame);
        mtcnn_faces_free(&faces);
    }
    mtcnn_tracker_free(tracker);
}

int main(int argc, char **argv) {
    FILE *file = argc == 3 ? fopen(argv[1], "rb") : NULL;
    assert(file && fread(grey, sizeof grey, 1, file) == 1 && !fclose(file));
    assert(!mtcnn_detector_new(NULL, &detector));
    expected = the_face(detector, &PORTRAIT);
    every_layout_gives_the_same_face();
    mistakes_are_codes_with_messages();
    one_detector_serves_many_threads();
    a_tracker_outlives_its_detector(argv[2]);
    mtcnn_detector_free(detector);
    puts(mtcnn_version());
}
