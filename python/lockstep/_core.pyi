import enum
from collections.abc import Sequence

class DataType(enum.Enum):
    f32 = 0
    f64 = 1
    f16 = 2
    bf16 = 3
    i8 = 4
    i32 = 5
    cf32 = 6
    cf64 = 7

class Order(enum.Enum):
    row_major = 1

class Transpose(enum.Enum):
    no = 0
    yes = 1

class Bias(enum.Enum):
    per_column = 2

class Direction(enum.Enum):
    forward = 0
    backward_data = 1
    backward_weights = 2

class Platform(enum.Enum):
    amd = 0
    nvidia = 1

class Tensor:
    def __init__(self, type: DataType, shape: Sequence[int], strides: Sequence[int], /) -> None: ...
    @property
    def shape(self) -> list[int]: ...

class Fill:
    def __init__(self, tensor: Tensor, value: float, /) -> None: ...

class Copy:
    def __init__(self, source: Tensor, destination: Tensor, /) -> None: ...

class Gemm:
    m: int
    n: int
    k: int
    type: DataType
    order: Order
    trans_a: Transpose
    trans_b: Transpose
    lda: int
    ldb: int
    batch: int
    stride_a: int
    stride_b: int
    bias: Bias

class Convolution:
    direction: Direction
    type: DataType
    batch: int
    in_channels: int
    out_channels: int
    image: Sequence[int]
    filter: Sequence[int]
    padding: Sequence[int]
    stride: Sequence[int]
    dilation: Sequence[int]
    groups: int
    padding_end: Sequence[int]
    transposed: bool
    output_padding: Sequence[int]
    x_strides: Sequence[int]
    w_strides: Sequence[int]
    y_strides: Sequence[int]
    bias: bool

def size_of(type: DataType, /) -> int: ...
def operands_of(problem: Convolution, /) -> list[Tensor]: ...

class Device:
    @property
    def id(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def driver(self) -> str: ...

class Buffer:
    def slice(self, offset: int, size: int, /) -> Buffer: ...

class Handle:
    @property
    def device(self) -> Device: ...
    def allocate(self, size: int, /) -> Buffer: ...
    def write(self, buffer: Buffer, address: int, /) -> None: ...
    def read(self, buffer: Buffer, address: int, /) -> None: ...
    def run(self, problem: Gemm | Convolution | Fill | Copy, operands: Sequence[Buffer], /) -> None: ...
    def finish(self) -> None: ...

class Borrowed:
    def __init__(self, capsule: object, /) -> None: ...
    def describe(self) -> tuple[int, int, int, list[int], list[int]]:
        """The address, DLPack's type code and bits, the shape and the strides."""

def find_devices() -> list[Device]: ...
def handle_for(device: str, /) -> Handle: ...
def handle_on_queue(queue: int, /) -> Handle: ...
def handle_on_stream(stream: int, device: int, /) -> Handle: ...
def hip_number_of(platform: Platform, ordinal: int, /) -> int: ...
def native_device_of(handle: Handle, /) -> tuple[Platform, int]: ...
def stream_of(handle: Handle, /) -> int: ...
def shares_host_memory(handle: Handle, /) -> bool: ...
def wrap_opencl(handle: Handle, memory: int, /) -> Buffer: ...
def wrap_hip(handle: Handle, address: int, size: int, /) -> Buffer: ...
def wrap_host(handle: Handle, address: int, size: int, writable: bool, /) -> Buffer: ...
def hip_capsule(
    buffer: Buffer,
    owner: object,
    shape: Sequence[int],
    strides: Sequence[int],
    code: int,
    bits: int,
    device_type: int,
    device: int,
    /,
) -> object: ...
