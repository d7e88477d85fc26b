def convolution(x, dims, size, **changes):
    shapes = dict(input=[2, 4, *[6] * dims], weight=[4, 2, *[3] * dims], out=[2, 4, *[size] * dims])
    plain = dict(stride=[1], padding=[0], dilation=[1], groups=2)
    return {key: x(*shape) for key, shape in shapes.items()} | plain | changes


def samples(make):
    x, t = make.floats, make.tokens
    return {
        "conv1d": dict(
            input=x(t, 2, 9),
            weight=x(4, 2, 3),
            stride=[1],
            padding="same",
            dilation=[1],
            groups=1,
            out=x(t, 4, 9),
        ),
    }


def variations(make, like):
    x = make.fractions
    return {
        "conv2d": convolution(x, 2, 3, stride=[2], padding=[1, 1]),
        "conv3d": convolution(x, 3, 4, padding="valid"),
        "convolution": convolution(x, 2, 14, stride=[2], transposed=True, output_padding=[1]),
    }
