# Convolution and pooling. Pairs of names are for rows and columns: k the kernel, o the output,
# s the stride, p the padding and d the dilation.
format: 1
cases:
  - name: conv2d
    reference: conv2d
    sizes: {h: 1..300, w: 1..300}
    parameters:
      {batch: 1..3, ci: 1..36, co: 1..36, kh: 1..7, kw: 1..9,
       sh: 1..3, sw: 1..3, ph: 0..3, pw: 0..3, dh: 1..3, dw: 1..3}
    derived:
      oh: (h + 2 * ph - dh * (kh - 1) - 1) / sh + 1
      ow: (w + 2 * pw - dw * (kw - 1) - 1) / sw + 1
    require: [oh >= 1, ow >= 1]
    work: batch * (co * oh * ow * (ci * min(kh, h) * min(kw, w) + 2) + ci * h * w) + co * ci * kh * kw
    inputs:
      x: float[batch, ci, h, w]
      weights:
        type: float[co, ci, kh, kw]
        classes: [ordinary, exact, wide, cancelling, subnormal, ties, same-sign]
      bias: float[co]
      p: int = [batch, ci, h, w, co, kh, kw, oh, ow, sh, sw, ph, pw, dh, dw]
    outputs:
      out: float[batch, co, oh, ow]
    routine: aux_arr_conv2d(x, weights, bias, out, p)
    stencil:
      name: conv2d_floatarr_floatarr
      holes: {ref_arg0: x, ref_arg1: weights, ref_arg2: bias, ref_arg3: p, ref_out: out}
      continuation: result_float_ref

  - name: ${OP}
    each: {OP: [maxpool2d, avgpool2d]}
    reference: ${OP}
    generator: ends
    sizes: {h: 1..300, w: 1..300}
    parameters: {planes: 1..9, kh: 1..7, kw: 1..9, sh: 1..4, sw: 1..4, ph: 0..3, pw: 0..3}
    derived:
      oh: (h + 2 * ph - kh) / sh + 1
      ow: (w + 2 * pw - kw) / sw + 1
    require: [oh >= 1, ow >= 1, 2 * ph <= kh, 2 * pw <= kw]
    work: planes * (oh * ow * min(kh, h) * min(kw, w) + h * w)
    inputs:
      x: float[planes, h, w]
      p: int = [planes, h, w, kh, kw, oh, ow, sh, sw, ph, pw]
    outputs:
      out: float[planes, oh, ow]
    routine: aux_arr_${OP}(x, out, p)
    stencil:
      name: ${OP}_floatarr
      holes: {ref_arg0: x, ref_arg1: p, ref_out: out}
      continuation: result_float_ref
