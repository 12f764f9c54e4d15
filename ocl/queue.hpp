#pragma once

#include <boost/compute/command_queue.hpp>
#include <boost/compute/event.hpp>
#include <boost/compute/utility/wait_list.hpp>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "backend/chips/driver.hpp"
#include "backend/handle.hpp"
#include "backend/memory_pool.hpp"
#include "ocl/flusher.hpp"
#include "ocl/launch_thread.hpp"
#include "ocl/status.hpp"
#include "ocl/sub_buffers.hpp"

namespace lockstep::ocl {

/// A handle's queue, which its kernels share. Whatever the driver does, the handle's commands run in order, start
/// without a wait, and cannot fail unnoticed: on most drivers only a command's own event tells of that, so each is
/// kept until it has ended. After a failure memory is undefined, and every later command and wait throws.
class Queue {
public:
    Queue(const compute::command_queue& queue, const backend::DeviceInfo& device, bool is_borrowed);

    [[nodiscard]] const compute::command_queue& native() const { return queue_; }
    [[nodiscard]] bool is_borrowed() const { return is_borrowed_; }
    [[nodiscard]] const backend::chips::Driver& driver() const { return driver_; }

    /// Null unless routine launches may go to it.
    [[nodiscard]] LaunchThread* launch_thread();
    [[nodiscard]] std::weak_ptr<const LaunchThread> shared_launch_thread() const { return launch_thread_; }
    /// Waits until the driver has every launch. Any thread may call it.
    void drain() const noexcept;
    /// For before the caller gets the native queue, whose own commands must follow each launch that has returned.
    void expose();

    /// Calls one of the clEnqueue functions with the queue, the arguments, a wait list and a place for the event.
    /// `doing` and `what` are for the error.
    template <class Function, class... Arguments>
    void enqueue(std::string_view doing, std::string_view what, Function function, Arguments... arguments) {
        add(doing, what, function, arguments...);
        submit();
    }

    /// The same for a kernel, which is timed under the name `what` if there is a timeline.
    template <class Function, class... Arguments>
    void launch(std::string_view doing, std::string_view what, Function function, Arguments... arguments) {
        if (timeline_ == nullptr) return enqueue(doing, what, function, arguments...);
        enqueue_timed(doing, what,
                      [&](cl_command_queue queue, auto... order) { return function(queue, arguments..., order...); });
    }

    /// The same for a blocking call.
    template <class Function, class... Arguments>
    void run(std::string_view doing, Function function, Arguments... arguments) {
        add(doing, id_, function, arguments...);
        settle();
        if (failure_ < 0) report_failure(doing, id_);
    }

    /// At once. Otherwise commands that follow each other closely are flushed together.
    void flush();
    void finish(std::string_view doing);
    /// For when the handle goes. It waits unless the queue is borrowed, and reports nothing.
    void close() noexcept;
    /// Lets go of the commands that have ended. Mesa 22 frees no buffer while the event of a command on it lives.
    void collect();
    /// Now if all commands are known to have ended, and otherwise after the next wait for them all.
    void release_when_idle(const std::shared_ptr<SubBuffers>& sub_buffers);

    void wait_for(std::span<const cl_event> events);
    /// Gives a reference of the caller's own. On a borrowed queue it is the last command's, and so has its times.
    [[nodiscard]] cl_event mark();
    /// Throws if an event of `mark` that has ended, or a command before it, has failed.
    void check_up_to(const compute::event& event);

    /// Later commands go to that queue, and start after the earlier ones.
    void move_to(const compute::command_queue& queue);
    /// For before the first command.
    void time_launches(backend::Timeline& timeline);

    /// After all that is enqueued. Unlike the other functions, any thread may call it at any time.
    void unmap(const compute::buffer& buffer, void* mapped) const noexcept;

private:
    using Command = std::function<cl_int(cl_command_queue, cl_uint, const cl_event*, cl_event*)>;
    void enqueue_timed(std::string_view doing, std::string_view what, const Command& command);
    void use(const compute::command_queue& queue);
    /// For before a reference to the caller's queue is dropped, while `last` may still run on it.
    void leave(const compute::command_queue& queue, const compute::event& last) const noexcept;

    template <class Function, class... Arguments>
    void add(std::string_view doing, std::string_view what, Function function, Arguments... arguments) {
        catch_up();
        if (!is_in_order_) {  // After an event has failed, PoCL 3 would wait for ever.
            collect();
            for (const compute::event& event : awaited_) has_ended(event);
        }
        if (is_lost()) report_failure(doing, what);
        compute::event made;
        cl_event* const place = is_borrowed_ || !driver_.reports_faults ? &made.get() : nullptr;
        const auto call = [&] {
            return function(queue_, arguments..., static_cast<cl_uint>(awaited_.size()), awaited_.get_event_ptr(),
                            place);
        };
        cl_int status = call();
        // Many drivers allocate a buffer at its first use.
        if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE && backend::MemoryPool::release_all_cached()) status = call();
        check(status, doing, what);
        if (made.get() != nullptr) follow(std::move(made));
    }

    void follow(compute::event command);
    void submit();
    /// Drains, and keeps a failure.
    void catch_up() noexcept;
    void settle() noexcept;

    /// Whether the event has ended. It keeps a failure.
    bool has_ended(const compute::event& event);
    [[nodiscard]] bool is_lost() const { return failure_ < 0 && failure_ != CL_MEM_OBJECT_ALLOCATION_FAILURE; }
    [[noreturn]] void report_failure(std::string_view doing, std::string_view what);

    compute::command_queue queue_;
    compute::command_queue own_;  // The one that the handle has made, if any. It may come back to it.
    mutable std::mutex moving_;   // Between `use` and `unmap`.
    std::string id_;
    backend::chips::Driver driver_;
    bool is_borrowed_ = false, is_in_order_ = true, has_clock_ = false, batches_flushes_;
    compute::event last_;                   // On a borrowed queue.
    compute::wait_list awaited_;            // By the next command, on an out-of-order queue.
    std::vector<compute::event> foreign_;   // What wait_for has named since the last command.
    std::deque<compute::event> in_flight_;  // Each command, after the foreign events that it waits for.
    std::size_t collect_at_ = 0;
    std::set<std::weak_ptr<SubBuffers>, std::owner_less<>> to_release_;
    cl_int failure_ = CL_SUCCESS;
    std::optional<Flusher> flusher_;
    std::shared_ptr<LaunchThread> launch_thread_;  // Of `own_`.
    bool is_exposed_ = false;
    backend::Timeline* timeline_ = nullptr;
    compute::command_queue timed_;  // Runs the launches to be timed, if the caller's queue has no clock.
};

/// Throws ErrorKind::invalid for a handle of another backend.
const std::shared_ptr<Queue>& queue_of(const backend::Handle& handle);

}  // namespace lockstep::ocl
