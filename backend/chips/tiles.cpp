// Tiles that several makers share. The efficiencies are estimates from the compiled loops' mix of instructions.
#include <array>

#include "backend/chips/makers.hpp"

namespace lockstep::backend::chips {

std::span<const RatedTile> small_tiles() {
    static constexpr std::array<RatedTile, 6> tiles{{
        {{64, 64, 8, 4, 4}, 0.50},
        {{64, 32, 8, 4, 4}, 0.46},
        {{32, 64, 8, 4, 4}, 0.46},
        {{32, 32, 8, 4, 4}, 0.42},
        {{64, 16, 8, 4, 4}, 0.38},
        {{16, 64, 8, 4, 4}, 0.38},
    }};
    return tiles;
}

std::span<const RatedTile> medium_tiles() {
    static constexpr std::array<RatedTile, 9> tiles{{
        {{128, 128, 8, 8, 8}, 0.78},
        {{128, 64, 8, 8, 4}, 0.66},
        {{64, 128, 8, 4, 8}, 0.66},
        {{64, 64, 8, 8, 4}, 0.64},
        {{128, 32, 8, 8, 4}, 0.58},
        {{32, 128, 8, 4, 8}, 0.58},
        {{32, 32, 16, 4, 4}, 0.42},
        {{128, 16, 16, 4, 4}, 0.40},
        {{16, 128, 16, 4, 4}, 0.40},
    }};
    return tiles;
}

}  // namespace lockstep::backend::chips
