#pragma once

#define C10_MUSA_API
