#pragma once

#include "engine/weights.hpp"
