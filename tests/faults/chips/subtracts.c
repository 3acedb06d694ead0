double subtracts(double a, double b) {
    return a - b;
}
