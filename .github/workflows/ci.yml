name: Test and build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:
    inputs:
      system:
        type: choice
        options: [windows-2022, ubuntu-22.04]
      edition:
        type: choice
        options: [base, full, gpu]
      torch_index:
        description: PyTorch's index for CUDA (gpu on Windows) or for the CPU (full on Linux)

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  TORCH: torch==2.13.0
  QT_LIBRARIES: >-
    fonts-dejavu-core libcups2 libdbus-1-3 libegl1 libfontconfig1 libgl1 libglib2.0-0 libxcb-cursor0 libxcb-icccm4
    libxcb-image0 libxcb-keysyms1 libxcb-randr0 libxcb-render-util0 libxcb-shape0 libxcb-xkb1 libxkbcommon-x11-0

jobs:
  test:
    if: github.event_name != 'workflow_dispatch'
    strategy:
      fail-fast: false
      matrix:
        system: [windows-2022, ubuntu-22.04]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - if: runner.os == 'Linux'
        run: sudo apt-get update && xargs sudo apt-get install -y --no-install-recommends <<<"$QT_LIBRARIES"
      - run: python -m pip install "$TORCH" -e ".[test,lint]"
      - if: runner.os == 'Linux'
        run: ruff check . && ruff format --check . && mypy && lint-imports
      - run: python -m pytest

  build:
    strategy:
      fail-fast: false
      matrix:
        include: >-
          ${{ fromJSON(inputs.edition && format('[{0}]', toJSON(inputs)) || '[
            {"system": "windows-2022", "edition": "base"},
            {"system": "windows-2022", "edition": "full"},
            {"system": "ubuntu-22.04", "edition": "base"}
          ]') }}
    runs-on: ${{ matrix.system }}
    timeout-minutes: 90
    env:
      EDITION: ${{ matrix.edition }}
      TEACH: ${{ matrix.edition != 'base' && '--teach' || '' }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - if: runner.os == 'Linux'
        run: sudo apt-get update && xargs sudo apt-get install -y --no-install-recommends <<<"$QT_LIBRARIES"
      - if: runner.os == 'Windows'
        run: choco install nsis --yes --no-progress && echo 'C:\Program Files (x86)\NSIS' >>"$GITHUB_PATH"
      - if: matrix.edition != 'base'
        env:
          INDEX: ${{ inputs.torch_index }}
        run: python -m pip install ${INDEX:+--index-url "$INDEX"} "$TORCH" && python -m pip install ".[train]"
      - run: python -m pip install ".[installer]" && python installer/build.py "$EDITION"
      - name: Unpack and try it
        if: runner.os == 'Linux' || matrix.edition == 'gpu'
        run: |
          python -c 'import shutil, sys; shutil.unpack_archive(sys.argv[1], "tried é")' dist/*-x64.[tz]*
          python installer/smoke.py ${TEACH:+"$TEACH"} "tried é/regdesk/regdesk"
      - name: Install, try, upgrade and uninstall it
        if: runner.os == 'Windows' && matrix.edition != 'gpu'
        shell: pwsh
        run: |
          function Invoke-Silently($program, $more) {
            if ((Start-Process $program "/S $more" -Wait -PassThru).ExitCode) { throw "$program failed" }
          }
          $setup, $folder = (Get-Item dist/*-setup.exe).FullName, "$env:RUNNER_TEMP\tried é"
          Invoke-Silently $setup "/D=$folder"
          python installer/smoke.py @($env:TEACH | Where-Object { $_ }) "$folder\regdesk.exe"
          if ($LASTEXITCODE) { throw "The smoke test failed" }
          Invoke-Silently $setup ""
          Invoke-Silently "$folder\regdesk-uninstall.exe" ""
          if (Test-Path $folder) { throw "The uninstaller left files" }
      - uses: actions/upload-artifact@v4
        with:
          name: regdesk-${{ matrix.edition }}-${{ runner.os }}
          path: dist/
          compression-level: 0
