# Three applications that write their own scripts. Each field is a shell variable in its template.
clusters:
  - name: gpu
    title: GPU
    host: gpu.example.org
    scheduler: slurm
    stage_root: /stage/{user}
    queues:
      - {name: pequena, max_walltime: 2h}
      - {name: media, max_walltime: 120h}
      - {name: gpuparalela, max_walltime: 120h}
    applications:
      - name: python
        description: A Python program.
        queues: [pequena, media]
        nodes: {max: 1}
        script_template: |
          #!/bin/bash
          read -ra words <<<"$arguments"
          python3 ${optimise:+-O} -- "$program" "${words[@]}"
        fields:
          - {name: program, label: Program, type: file, required: true}
          - {name: arguments, label: Arguments, help: Split at spaces.}
          - {name: optimise, label: Skip assert statements, type: switch}

      - name: mpi
        description: An MPI program, with one process for each CPU.
        queues: [pequena, media]
        cpus: {min: 2}
        script_template: |
          #!/bin/bash
          [[ $program == */* ]] || program=./$program
          mpirun --bind-to "$binding" "$program" ${input:+"$input"}
        fields:
          - {name: program, label: Program, type: file, required: true}
          - {name: input, label: Input file, type: file}
          - {name: binding, label: Bind each process to, type: choice, choices: [core, socket, none], default: core}

      - name: training
        description: Trains a model on GPUs.
        queues: [gpuparalela]
        gpus: {min: 1, max: 4}
        script_template: |
          #!/bin/bash
          echo "GPUs: $CUDA_VISIBLE_DEVICES"
          python3 -- "$program" --epochs "$epochs" --learning-rate "$rate" --precision "$precision"
        fields:
          - {name: program, label: Training script, type: file, required: true}
          - {name: epochs, label: Epochs, type: integer, default: 10, minimum: 1, maximum: 10000}
          - {name: rate, label: Learning rate, type: number, default: 0.001, minimum: 0}
          - {name: precision, label: Precision, type: choice, choices: [fp32, bf16], default: fp32}
