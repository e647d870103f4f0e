# The JSON Schema of a case. It knows keys and shapes; what expressions mean is left to `check`.
$schema: http://json-schema.org/draft-07/schema#
title: A gpu-repro case
description: An experiment, what counts as the reported symptom, and whether that symptom is expected.

definitions:
  # A key with no value counts as absent, and in a variant it deletes.
  value: &value { type: [string, number, boolean, "null"] }
  values: &values { type: [array, string, number, boolean, "null"], items: *value }
  nested: &nested { type: [array, string, number, boolean, "null"], items: { $ref: "#/definitions/nested" } }
  fromParam: &from_param { type: [string, "null"], pattern: \$ }
  map: &map { type: [object, "null"], additionalProperties: false, patternProperties: { "^<<$": &merge { description: "Takes the keys of an anchor, or of several." } } }
  named: &named { type: [object, "null"], propertyNames: { pattern: "^([A-Za-z_][A-Za-z0-9_]*|<<)$" }, patternProperties: { "^<<$": *merge } }

  buffer:
    <<: *map
    properties:
      type:
        description: The type of an element. Any buffer fits any pointer, so u16 can hold halves.
        anyOf: [enum: [u8, u16, u32, u64, i8, i16, i32, i64, f32, f64], *from_param]
      len: { <<: *value, description: "Elements, or bytes with a unit, as in 64 MiB. By default that of a list or file in fill." }
      memory:
        description: Where it lies; by default on the device. A symbol is the kernel file's variable of this name.
        anyOf: [enum: [device, pinned, pageable, mapped, managed, pool, symbol], *from_param]
      fill:
        <<: *map
        description: The first contents, as a number, a list, ramp, random or a map. Without it the buffer is poisoned.
        type: [object, array, string, number, "null"]
        examples: [0, ramp, random]
        items: *value
        properties:
          random: { <<: *values, description: "[LOW, HIGH]; integers include HIGH." }
          seed: { <<: *value, description: By default the buffer's name is the seed. }
          file: { <<: *value, description: "A file of little-endian elements, inside the case's project." }

  step:
    type: object
    if: { required: ["<<"] }
    else:
      anyOf:
        - <<: *map
          required: [launch]
          properties:
            <<: &queued
              as: &as { <<: *value, description: "Names the step's readings, as in VARIANT.NAME.time." }
              stream: { <<: *value, description: "Any name makes a non-blocking stream; default is the legacy stream." }
              events_on: { <<: *value, description: Records the step's timing events on another stream. }
              hold: { <<: *value, description: "true blocks the stream while the step is queued, so that the host's delays stay out of .time." }
              flush_l2: { <<: *value, description: "true empties the L2 cache first, outside the step's time." }
            launch: { <<: *value, description: "Launches this kernel. A template takes its arguments, as in copy<float4>." }
            grid: { <<: *values, description: "Blocks, as one to three sizes; by default 1." }
            block: { <<: *values, description: "Threads of a block, as one to three sizes; by default 1." }
            args: { <<: *nested, description: "Buffers and expressions, typed by the kernel's signature. A struct or vector is a list." }
            shared: { <<: *value, description: "Dynamic shared memory, in bytes." }
            bytes: &bytes { <<: *value, description: "The bytes that the step moves, which defines its .rate." }
        - <<: *map
          required: [copy]
          properties:
            <<: *queued
            copy: { <<: *value, description: "Copies from this buffer, which may have an offset, as in table + 16." }
            to: { <<: *value, description: The buffer to copy into. }
            len: { <<: *value, description: "Elements, or bytes with a unit; by default the rest of the source." }
        - <<: *map
          required: [sync]
          properties:
            as: *as
            sync: { <<: *value, description: "Waits for the device, or for the stream of this name.", examples: [device] }
        - <<: *map
          required: [alloc]
          properties:
            <<: *queued
            alloc: { <<: *value, description: "Allocates this buffer, which does not exist before." }
        - <<: *map
          required: [free]
          properties:
            <<: *queued
            free: { <<: *value, description: Frees this buffer. }
        - <<: *map
          required: [load]
          properties:
            as: *as
            load: { <<: *value, description: "Loads this kernel here, and not ahead of the first step." }
        - <<: *map
          required: [set]
          properties:
            as: *as
            set:
              description: Sets one of the driver's limits.
              anyOf: [enum: [stack_size, printf_fifo_size, malloc_heap_size, pool_release_threshold, max_dynamic_shared_size], *from_param]
            to: { <<: *value, description: "The new value, in bytes." }
            of: { <<: *value, description: "The kernel, for max_dynamic_shared_size." }
        - <<: *map
          required: [sha256]
          properties:
            as: *as
            sha256: { <<: *value, description: Hashes this buffer on the host. }
            to: { <<: *value, description: "The buffer for the digests, 32 bytes each." }
            len: { <<: *value, description: "The length of one piece, as elements or bytes with a unit." }
            pieces: { <<: *value, description: How many pieces to hash; by default 1. }
        - <<: *map
          required: [steps]
          properties:
            <<: *queued
            steps: { description: A group of steps., allOf: [$ref: "#/definitions/steps"] }
            repeat: { <<: *value, description: How many times the group runs. }
            index: { <<: *value, description: "A param's name for the turn, from 0." }
            graph: { <<: *value, description: true captures the group once and launches it as a CUDA graph. }
            bytes: *bytes
        - <<: *map
          required: [run]
          properties:
            as: *as
            run:
              description: Starts a program, given with its arguments; no shell reads them. It needs --allow-run.
              type: array
              minItems: 1
              items: *value

  steps:
    anyOf:
      - { type: [array, "null"], items: { $ref: "#/definitions/step" } }
      - $ref: "#/definitions/step"

  note:
    <<: *map
    if: { required: ["<<"] }
    else: { required: [when, say] }
    properties:
      when: { <<: *value, description: A condition. }
      say: { <<: *value, description: What is shown where it holds. }

  variant:
    <<: *map
    properties: &of_variants
      kernel: { <<: *value, description: "A .cu or .ptx file, beside the case or in ../kernels." }
      params: { <<: *named, additionalProperties: *nested, description: "Named values. An expression uses one by name, and text as $name." }
      buffers: { <<: *named, additionalProperties: { $ref: "#/definitions/buffer" }, description: Named memory. }
      setup: { description: "Steps that run once in each process, before the first pass.", allOf: [$ref: "#/definitions/steps"] }
      steps: { description: "One pass, which gives one sample.", allOf: [$ref: "#/definitions/steps"] }
      warmup: { <<: *value, description: Passes that each process throws away. }
      samples: { <<: *value, description: Passes that each process keeps. }
      timeout: { type: [string, "null"], description: "The deadline of each process, with a unit, as in 30 s." }
      flags: { <<: *values, description: "Compiler flags, as a list or as pasted from an nvcc command line." }
      arch: { type: [string, "null"], pattern: '^(sm|compute)_[0-9]+[af]?$|\$', description: "sm_80, or compute_80 for PTX; by default the card's own." }
      nvrtc: { <<: *value, description: "The compiler's version, such as 12 or 12.9." }
      env: { <<: *named, additionalProperties: *value, description: Variables that are set before CUDA starts. }
      affinity:
        description: The NUMA node, relative to the card, for the process and its memory.
        anyOf: [enum: [near, far], *from_param]

type: object
additionalProperties: false
patternProperties:
  "^<<$": *merge
  "^x-": { description: "Ignored; a place for YAML anchors." }
if: { required: ["<<"] }
else:
  required: [title, symptom, expected]
  if: { required: [variants] }
  else: { required: [steps] }
properties:
  <<: *of_variants
  title: { <<: *value, description: "The problem, in a line." }
  source: { <<: *value, description: Where the report is. }
  reported: { <<: *value, description: What the report's author saw. }
  cause: { <<: *value, description: Why it happens; shown when the symptom reproduces. }
  fix: { <<: *value, description: What to do about it; shown when the symptom reproduces. }
  tags: { <<: *values, description: Words for selection. A case tagged opt-in runs only when named. }
  requires: { <<: *values, description: Conditions on the machine's facts. One that is false or unknown skips the case. }
  rounds: { <<: *value, description: The fewest fresh processes for each variant; by default the evidence decides. }
  files: { <<: *values, description: Files and folders that run steps need. }
  variants:
    <<: *named
    description: The arms of the experiment. Each is merged over the case, so that maps merge, null deletes, and all else replaces.
    additionalProperties: { $ref: "#/definitions/variant" }
  figures: { <<: *named, additionalProperties: *value, description: "Named expressions, for conditions, reports and history." }
  valid: { <<: *values, description: "Conditions that must all hold, or the outcome is error." }
  symptom: { <<: *values, minItems: 1, description: Conditions that all hold when the problem shows. }
  notes:
    description: Texts to show where a condition holds. They change no verdict.
    anyOf: [{ type: array, items: { $ref: "#/definitions/note" } }, $ref: "#/definitions/note"]
  expected:
    description: Whether the symptom should show; any is for where healthy hardware differs.
    anyOf: [enum: [reproduced, absent, any], *from_param]
