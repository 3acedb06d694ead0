int runtime_data[101] = {[100] = 7};

int runtime_function(int a) {
    return a;
}
