// A message is the sizes of its two parts, and then the parts.
#include "api/helper/channel.hpp"

#include <sys/socket.h>
#include <sys/time.h>

#include <array>
#include <cerrno>
#include <utility>

namespace lockstep::helper {

// The number changes with anything in channel.hpp, and with the fields of backend/archive.hpp.
std::string protocol() { return LOCKSTEP_VERSION "-1"; }

Channel::Channel(backend::Descriptor socket, std::function<void()> on_wait)
    : socket_(std::move(socket)), on_wait_(std::move(on_wait)) {
    const timeval period{.tv_sec = 0, .tv_usec = 100'000};
    for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
        setsockopt(socket_.number(), SOL_SOCKET, option, &period, sizeof period);
}

template <class Transfer>
bool Channel::transfer_all(std::size_t size, Transfer transfer) {
    for (std::size_t done = 0; done < size;) {
        const ssize_t more = transfer(done, size - done);
        if (more > 0) {
            done += more;
        } else if (more < 0 && (errno == EAGAIN || errno == EINTR)) {
            on_wait_();
        } else {
            return false;
        }
    }
    return true;
}

bool Channel::send(const Message& message) {
    const auto put = [&](const void* start, std::size_t size) {
        return transfer_all(size, [&](std::size_t done, std::size_t left) {
            return ::send(socket_.number(), static_cast<const char*>(start) + done, left, MSG_NOSIGNAL);
        });
    };
    const std::array sizes{message.words.size(), message.bytes.size()};
    return put(sizes.data(), sizeof sizes) && put(message.words.data(), sizes[0]) &&
           put(message.bytes.data(), sizes[1]);
}

bool Channel::receive(Message& message) {
    const auto get = [&](void* start, std::size_t size) {
        return transfer_all(size, [&](std::size_t done, std::size_t left) {
            return recv(socket_.number(), static_cast<char*>(start) + done, left, 0);
        });
    };
    std::array<std::size_t, 2> sizes{};
    if (!get(sizes.data(), sizeof sizes)) return false;
    message.words.resize(sizes[0]);
    message.bytes.resize(sizes[1]);
    return get(message.words.data(), sizes[0]) && get(message.bytes.data(), sizes[1]);
}

}  // namespace lockstep::helper
