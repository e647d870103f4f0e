title: The filter of plain.cu, at the same sizes
kernel: box_blur.cu
warmup: 3
samples: 51
buffers:
  image:   { type: u8,  len: side * side, fill: 7 }
  blurred: { type: f32, len: side * side }
params: { side: 2560 }
steps:
  - { launch: box_blur, grid: [side / 32, side / 8], block: [32, 8], args: [image, blurred, side, side], as: blur }
variants:
  small: {}
  large: { params: { side: 8192 } }
figures:
  side_2560: small.blur.time
  side_8192: large.blur.time
symptom:
  - side_8192 > 2 * side_2560
expected: any
