#pragma once

#include <mcr/mc_runtime.h>
