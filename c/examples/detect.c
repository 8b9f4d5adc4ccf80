/* Prints the faces in a binary PPM file: detect photo.ppm */

#include <mtcnn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    unsigned width, height;
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    if (!file || fscanf(file, "P6 %5u %5u 255%*c", &width, &height) != 2) {
        fprintf(stderr, "give a binary PPM file with 8 bits to a sample\n");
        return 2;
    }
    size_t stride = 3 * (size_t)width;
    uint8_t *pixels = malloc(stride * height);
    if (!pixels || fread(pixels, stride, height, file) != height) {
        fprintf(stderr, "%s could not be read whole\n", argv[1]);
        return 2;
    }
    fclose(file);

    mtcnn_detector *detector;
    mtcnn_faces faces = {0};
    mtcnn_image image = {.data = pixels, .width = width, .height = height, .stride = stride, .layout = MTCNN_RGB};
    int failed = mtcnn_detector_new(NULL, &detector) || mtcnn_detect(detector, &image, &faces);
    if (failed) {
        fprintf(stderr, "%s\n", mtcnn_last_error());
    }
    for (size_t i = 0; i < faces.count; i++) {
        const mtcnn_face *face = &faces.items[i];
        printf("%.0f %.0f %.0f %.0f %.2f\n", face->x, face->y, face->width, face->height, face->confidence);
    }
    mtcnn_faces_free(&faces);
    mtcnn_detector_free(detector);
    free(pixels);
    return failed;
}
