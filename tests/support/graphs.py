import ctypes


class DriverGraph:
    """A capture that torch knows nothing of, as C++ or CuPy would begin one."""

    def __init__(self, stream, work):
        self.driver, self.stream = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(stream.cuda_stream)
        graph, self.runnable = ctypes.c_void_p(), ctypes.c_void_p()
        self.call("cuStreamBeginCapture_v2", self.stream, 0)
        work()
        self.call("cuStreamEndCapture", self.stream, ctypes.byref(graph))
        flags = ctypes.c_uint64()
        self.call("cuGraphInstantiateWithFlags", ctypes.byref(self.runnable), graph, flags)
        self.call("cuGraphDestroy", graph)

    def call(self, name, *arguments):
        assert getattr(self.driver, name)(*arguments) == 0, name

    def replay(self):
        self.call("cuGraphLaunch", self.runnable, self.stream)

    def destroy(self):
        self.call("cuGraphExecDestroy", self.runnable)
