/* The temperature of a square chip, divided into rows x cols cells. */

#define SIDE 0.016f
#define THICKNESS 0.0005f
#define HEAT_CAPACITY 875000.0f
#define CONDUCTIVITY 100.0f
#define AMBIENT 80.0f
#define TIME_STEP (0.001f * HEAT_CAPACITY * THICKNESS / 3000000.0f)

static void advance(const float *from, float *to, const float *power, int rows, int cols) {
    float height = SIDE / rows, width = SIDE / cols;
    float capacity = HEAT_CAPACITY * THICKNESS * width * height;
    float rx = width / (2 * CONDUCTIVITY * THICKNESS * height);
    float ry = height / (2 * CONDUCTIVITY * THICKNESS * width);
    float rz = THICKNESS / (CONDUCTIVITY * height * width);

    for (int row = 0, i = 0; row < rows; row++) {
        for (int col = 0; col < cols; col++, i++) {
            float here = from[i];
            float north = row > 0 ? from[i - cols] : here;
            float south = row < rows - 1 ? from[i + cols] : here;
            float west = col > 0 ? from[i - 1] : here;
            float east = col < cols - 1 ? from[i + 1] : here;
            float flow = power[i] + (north + south - 2 * here) / ry + (east + west - 2 * here) / rx
                         + (AMBIENT - here) / rz;
            to[i] = here + TIME_STEP / capacity * flow;
        }
    }
}

/* Starts from `even`. Steps 1, 3, ... write `odd`, and steps 2, 4, ... write `even`. */
void hotspot(float *even, float *odd, const float *power, int rows, int cols, int steps) {
    for (int step = 1; step <= steps; step++)
        advance(step % 2 ? even : odd, step % 2 ? odd : even, power, rows, cols);
}
